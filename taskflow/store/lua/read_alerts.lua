#!lua flags=no-writes
-- Answers {the time, {name, rule, state, how many notifications wait, events} for each rule}.

local rows = {}
for _, name in ipairs(args.name and { args.name } or call('HKEYS', P .. 'alerts')) do
  local key = P .. 'alert:' .. name
  rows[#rows + 1] = {
    name,
    call('HGET', P .. 'alerts', name) or refuse('not_found', 'no alert is named ' .. name),
    call('HGETALL', key),
    call('LLEN', key .. ':outbox'),
    args.with_events and call('LRANGE', key .. ':events', '0', '-1') or {},
  }
end
return { now, rows }
