#!lua flags=allow-oom
-- Stores what a scheduler measured, and answers how many rules fired or resolved.
--
-- A check names the turn that it read before it measured, and is dropped if the turn has moved on.
-- So each stored check was measured after the one before it, however many schedulers race.

local events = 0
for _, check in ipairs(args.checks) do
  local key = Alerts.key(check.name)
  local state = read(key, { 'turn', 'status' })
  if state.turn == check.turn then
    call('HSET', key, 'turn', stamp(), 'checked_at', NOW, 'value', check.value, 'summary', check.summary)
    if state.status ~= check.status then call('HSET', key, 'status', check.status, 'since', NOW) end
    if check.event then
      Alerts.record(check.name, Alerts.rule(check.name), check.event)
      events = events + 1
    end
  end
end
return events
