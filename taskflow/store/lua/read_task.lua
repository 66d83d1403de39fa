#!lua flags=no-writes
-- Answers {the task's fields, whether its queue is paused, some of its dependencies}.

local key = P .. 'task:' .. args.id
local task = read(key, { 'status', 'queue', 'blockers' })
if not task.status then no_such_task(args.id) end

return { call('HGETALL', key), is_paused(task.queue), task.blockers and Upstream.sample(args.id) or {} }
