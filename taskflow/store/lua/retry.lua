#!lua flags=allow-oom
-- Queues a dead letter again, with a new payload if there is a blob.

local task = Task.target()
if task.status ~= 'failed' then Task.refuse_state(task, 'only a dead letter can be retried') end
if not Life.revive(task, args.delay) then
  Task.refuse_state(task, 'another task now holds its unique_key')
end
if blob(1) then
  Task.save(task, 'payload', blob(1))
  -- Saved steps were worked out from the old payload.
  call('UNLINK', P .. 'steps:' .. task.id)
end
