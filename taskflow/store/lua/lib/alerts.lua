-- Alert rules and their notifications.
--
--   alerts       each rule, by name          alert:NAME         its status, and how delivery is going
--   alerts:due   when to try each outbox     alert:NAME:events  its latest events
--                                            alert:NAME:outbox  those not yet delivered, oldest first

local Alerts = {}

local KEPT_EVENTS, MOST_WAITING = 20, 100

function Alerts.key(name, part) return P .. 'alert:' .. name .. (part and ':' .. part or '') end

-- False if there is no such rule.
function Alerts.rule(name)
  local text = call('HGET', P .. 'alerts', name)
  return text and cjson.decode(text)
end

function Alerts.target()
  return Alerts.rule(args.name) or refuse('not_found', 'no alert is named ' .. args.name)
end

function Alerts.record(name, rule, event)
  call('LPUSH', Alerts.key(name, 'events'), event)
  call('LTRIM', Alerts.key(name, 'events'), '0', int(KEPT_EVENTS - 1))
  if not rule.webhook_url then return end
  if call('RPUSH', Alerts.key(name, 'outbox'), event) > MOST_WAITING then
    call('LPOP', Alerts.key(name, 'outbox'))
    call('HINCRBY', Alerts.key(name), 'dropped', '1')
  end
  call('ZADD', P .. 'alerts:due', 'NX', NOW, name)
end

function Alerts.empty_outbox(name)
  call('UNLINK', Alerts.key(name, 'outbox'))
  call('HDEL', Alerts.key(name), 'courier', 'tries', 'error')
  call('ZREM', P .. 'alerts:due', name)
end
