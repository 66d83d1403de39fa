#!lua flags=no-writes
-- Answers {one schedule, or a page of them; the next cursor or false}.

local function row(name) return { name, call('HGETALL', P .. 'schedule:' .. name) } end

if args.name then
  if not call('ZSCORE', P .. 'schedules', args.name) then
    refuse('not_found', 'no schedule is named ' .. args.name)
  end
  return { { row(args.name) }, false }
end
return Paging.read('schedules', row)
