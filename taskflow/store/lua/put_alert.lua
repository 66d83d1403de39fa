#!lua flags=allow-oom
-- Stores a rule. One that it replaces keeps its status until the next check.

local key = Alerts.key(args.name)
if not Alerts.rule(args.name) then
  if call('HLEN', P .. 'alerts') >= args.most then
    refuse('invalid', 'there are already ' .. args.most .. ' alerts, which is the limit', 'name')
  end
  call('HSET', key, 'status', 'ok', 'since', NOW)
end
call('HSET', P .. 'alerts', args.name, args.rule)
-- A check that began under the old rule is now refused.
call('HSET', key, 'turn', stamp())

if not args.has_webhook then
  Alerts.empty_outbox(args.name)
elseif call('HEXISTS', key, 'courier') == 0 then
  -- The address may have just been mended.
  call('ZADD', P .. 'alerts:due', 'XX', NOW, args.name)
end
