#!lua flags=allow-oom
-- Records how a try at delivery went, unless its lease has passed to someone else.

local LONGEST_PAUSE, PATIENCE = 300e6, 86400e6

local key, outbox = Alerts.key(args.name), Alerts.key(args.name, 'outbox')
if call('HGET', key, 'courier') ~= args.courier then return end
call('HDEL', key, 'courier')

local pause = 0
if args.error then
  call('HSET', key, 'error', args.error)
  pause = math.min(2 ^ call('HINCRBY', key, 'tries', '1') * 1e6, LONGEST_PAUSE)
  pause = math.max(pause, math.min(args.retry_after, 3600) * 1e6)
else
  call('HSET', key, 'delivered_at', NOW)
  call('HDEL', key, 'error', 'tries')
end

-- A full outbox may have dropped this one meanwhile.
local head = call('LINDEX', outbox, '0')
local is_over = not args.error or now - args.at > PATIENCE
if is_over and cjson.decode(head).id == args.id then
  call('LPOP', outbox)
  if args.error then call('HINCRBY', key, 'dropped', '1') end
end
if call('EXISTS', outbox) == 1 then
  call('ZADD', P .. 'alerts:due', int(now + pause), args.name)
else
  call('ZREM', P .. 'alerts:due', args.name)
  call('HDEL', key, 'tries')
end
