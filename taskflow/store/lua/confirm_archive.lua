#!lua flags=allow-oom
-- Records how an archiving pass went. A task that changed again after it was read stays noted.

if meta[4] ~= '1' then return end

local key = P .. 'archive:changed'
for entry, read_at in pairs(args.copied) do
  if tonumber(call('ZSCORE', key, entry)) == tonumber(read_at) then Buffer.index('archive:changed', entry, false) end
end
-- To the back, so that they hold nothing else up.
for _, entry in ipairs(args.unreadable) do call('ZADD', key, 'XX', stamp(), entry) end

-- A slower archiver may set this back, which only makes some records be offered again.
if args.audit then call('HSET', P .. 'archive', 'audit', args.audit) end
call('HSET', P .. 'archive', 'checked_at', NOW, 'failing', args.failing and '1' or '')
