#!lua flags=allow-oom
-- Leases the oldest notification of each rule that is due. Answers {name, rule, event} for each.
-- A rule has one in flight at most, so that its notifications arrive in order.

local rows = {}
for n, name in ipairs(call('ZRANGE', P .. 'alerts:due', '-inf', NOW, 'BYSCORE', 'LIMIT', '0', int(args.most))) do
  call('ZADD', P .. 'alerts:due', int(now + args.lease), name)
  call('HSET', Alerts.key(name), 'courier', args.courier)
  rows[n] = { name, call('HGET', P .. 'alerts', name), call('LINDEX', Alerts.key(name, 'outbox'), '0') }
end
return rows
