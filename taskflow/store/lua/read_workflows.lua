#!lua flags=no-writes
-- Answers {one workflow, or a page of them; the next cursor or false}.

if args.id then
  local fields = call('HGETALL', P .. 'workflow:' .. args.id)
  if #fields == 0 then refuse('not_found', 'no workflow has the id ' .. args.id) end
  return { { { args.id, fields } }, false }
end

local found = call('ZRANGE', P .. 'workflows',
  below(args.cursor), '-inf', 'BYSCORE', 'REV', 'LIMIT', '0', int(args.limit + 1), 'WITHSCORES')
local rows = {}
for i = 1, #found, 2 do
  if #rows == args.limit then return { rows, int(found[i - 1]) } end
  rows[#rows + 1] = { found[i], call('HGETALL', P .. 'workflow:' .. found[i]) }
end
return { rows, false }
