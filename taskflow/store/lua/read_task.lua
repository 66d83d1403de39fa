#!lua flags=no-writes
-- Answers {the task's fields, whether its queue is paused, some of its dependencies}.

local key = P .. 'task:' .. args.id
local task = read(key, { 'status', 'queue', 'blockers' })
if not task.status then no_such_task(args.id) end

local parents = {}
if task.blockers then
  local labelled = call('HRANDFIELD', P .. 'upstream:' .. args.id, '1000', 'WITHVALUES')
  for i = 2, #labelled, 2 do parents[#parents + 1] = labelled[i] end
  table.sort(parents)
end
return { call('HGETALL', key), is_paused(task.queue), parents }
