#!lua flags=no-writes
-- Answers a page of API keys, each as {its JSON, when it was created, when it was last used}.

local index = P .. (args.tenant and 'keys:of:' .. args.tenant or 'keys')
local found = call('ZRANGE', index, below(args.cursor), '-inf', 'BYSCORE', 'REV', 'LIMIT', '0',
  int(args.limit), 'WITHSCORES')
local rows = {}
for i = 1, #found, 2 do
  local digest = call('HGET', P .. 'keys:digests', found[i])
  local document = digest and call('GET', P .. 'credential:' .. digest)
  if document then
    rows[#rows + 1] = { document, int(found[i + 1]), call('HGET', P .. 'keys:used', found[i]) }
  end
end
return rows
