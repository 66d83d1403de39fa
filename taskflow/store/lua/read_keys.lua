#!lua flags=no-writes
-- Answers {a page of API keys, the next cursor or false}.
-- A key is {its JSON, when it was created, when it was last used}.

local function row(id, created_at)
  local digest = call('HGET', P .. 'keys:digests', id)
  local document = digest and call('GET', P .. 'credential:' .. digest)
  if not document then return nil end
  return { document, int(created_at), call('HGET', P .. 'keys:used', id) }
end

return Paging.read(args.tenant and 'keys:of:' .. args.tenant or 'keys', row)
