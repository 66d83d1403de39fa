#!lua flags=allow-oom
-- Notes that an API key was used now, unless it has just been revoked.

if call('HEXISTS', P .. 'keys:digests', args.id) == 1 then call('HSET', P .. 'keys:used', args.id, NOW) end
