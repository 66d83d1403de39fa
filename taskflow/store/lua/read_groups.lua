#!lua flags=no-writes
-- Answers {one failure group, or a page of them; the next cursor or false}.

local found = args.group and { args.group, 0 } or call('ZRANGE', P .. 'dlq:groups',
  below(args.cursor), '-inf', 'BYSCORE', 'REV', 'LIMIT', '0', int(args.limit + 1), 'WITHSCORES')

local rows = {}
for i = 1, #found, 2 do
  if i > 2 * (args.limit or 1) then return { rows, int(found[i - 1]) } end
  local group, key = found[i], P .. 'dlq:group:' .. found[i]
  local first, last = call('ZRANGE', key, '0', '0', 'WITHSCORES'), call('ZRANGE', key, '-1', '-1', 'WITHSCORES')
  if first[1] then
    local cause = call('HGET', P .. 'dlq:causes', group)
    rows[#rows + 1] = { group, cause, call('ZCARD', key), tonumber(first[2]), tonumber(last[2]), last[1] }
  end
end
return { rows, false }
