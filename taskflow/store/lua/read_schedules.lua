#!lua flags=no-writes
-- Answers {one schedule, or a page of them; the next cursor or false}.

local function row(name) return { name, call('HGETALL', P .. 'schedule:' .. name) } end

if args.name then
  if not call('ZSCORE', P .. 'schedules', args.name) then
    refuse('not_found', 'no schedule is named ' .. args.name)
  end
  return { { row(args.name) }, false }
end

local found = call('ZRANGE', P .. 'schedules',
  below(args.cursor), '-inf', 'BYSCORE', 'REV', 'LIMIT', '0', int(args.limit + 1), 'WITHSCORES')
local rows = {}
for i = 1, #found, 2 do
  if #rows == args.limit then return { rows, int(found[i - 1]) } end
  rows[#rows + 1] = row(found[i])
end
return { rows, false }
