#!lua flags=allow-oom
-- Records that someone is owed a task's outcome, and keeps the task from retention until then.
-- The blob says where to send it. An id that names no task is ready to be answered at once.

local ledger = P .. 'replies:' .. args.ledger
if call('HSETNX', ledger, args.id, blob(1)) == 0 then return end

local task = Task.load(args.id)
call('ZADD', ledger .. (task and ':waiting' or ':ready'), NOW, args.id)
if task then
  call('HSET', task.hash, 'reply:' .. args.ledger, '1')
  Graph.pin(task, 1)
end
