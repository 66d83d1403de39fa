#!lua flags=allow-oom
-- Revokes an API key and ends its sessions. Answers the key's JSON.

-- Meanwhile, a use of the key is audited under its name and in its own tenant.
local REMEMBERED_SECONDS = 30 * 86400

local digest = call('HGET', P .. 'keys:digests', args.id)
local document = digest and call('GET', P .. 'credential:' .. digest)
local key = document and cjson.decode(document)
if not key or (args.tenant and args.tenant ~= key.tenant) then
  refuse('not_found', 'no key has the id ' .. args.id)
end

key.revoked = true
call('SET', P .. 'credential:' .. digest, cjson.encode(key), 'EX', int(REMEMBERED_SECONDS))
call('HDEL', P .. 'keys:digests', key.id)
call('HDEL', P .. 'keys:used', key.id)
call('ZREM', P .. 'keys', key.id)
call('ZREM', P .. 'keys:of:' .. key.tenant, key.id)
for _, session in ipairs(call('LRANGE', P .. 'sessions:' .. key.id, '0', '-1')) do
  call('DEL', P .. 'credential:' .. session)
end
call('DEL', P .. 'sessions:' .. key.id)
return document
