#!lua flags=no-writes
-- Answers a task's log lines, oldest first.

if call('EXISTS', P .. 'task:' .. args.id) == 0 then no_such_task(args.id) end
return call('LRANGE', P .. 'logs:' .. args.id, '0', '-1')
