#!lua flags=no-writes
-- Answers {the fields that tell how a task ended, the event after which to watch for its end}.

local key = P .. 'task:' .. args.id
local task = read(key, { 'status', 'result', 'error', 'execution', 'attempt' })
if not task.status then no_such_task(args.id) end

if task.error and task.attempt then
  task['attempt:' .. task.attempt] = call('HGET', key, 'attempt:' .. task.attempt)
end
local fields = {}
for name, value in pairs(task) do
  fields[#fields + 1] = name
  fields[#fields + 1] = value or ''
end
local unfinished = task.status == 'pending' or task.status == 'running'
local newest = unfinished and call('XREVRANGE', P .. 'events', '+', '-', 'COUNT', '1')[1]
return { fields, newest and newest[1] or '0-0' }
