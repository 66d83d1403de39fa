#!lua flags=allow-oom
-- Stores an API key under its digest, and lists its tenant. Answers when it was created.

local MOST_KEYS = 1000

local key = args.key
local earlier = call('ZSCORE', P .. 'keys', key.id)
if earlier then return int(earlier) end
if call('ZCARD', P .. 'keys:of:' .. key.tenant) >= MOST_KEYS then
  refuse('wrong_state', 'the tenant ' .. key.tenant .. ' has 1,000 keys, which is the limit; revoke one')
end

local created_at = stamp()
call('SET', P .. 'credential:' .. args.digest, cjson.encode(key))
call('HSET', P .. 'keys:digests', key.id, args.digest)
call('ZADD', P .. 'keys', created_at, key.id)
call('ZADD', P .. 'keys:of:' .. key.tenant, created_at, key.id)
call('ZADD', P .. 'tenants', '0', key.tenant)
return created_at
