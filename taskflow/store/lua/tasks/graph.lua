-- Dependencies. A task can have any number of them, or of dependants, so what follows from its
-- end is deferred, and done a bounded amount at a time.
--
--   children:ID   dependants that need it to succeed     upstream:ID  its dependencies, by label
--   followers:ID  dependants that only need it to end    pins:ID      the results that it keeps
local Key = require('base.keys')
local Task = require('tasks.record')
local ctx = require('base.context')
local call = redis.call

local Graph = {}

-- Leaves the items of a key for deferred.lua. Renames the key, so that a later task with the same id starts afresh.
function Graph.defer(kind, key, detail, push)
  if call('EXISTS', key) == 0 then return end
  local items = 'deferred:' .. ctx.stamp()
  call('RENAME', key, Key.named(items))
  call(push or 'LPUSH', Key.deferred, cjson.encode({ kind = kind, items = items, detail = detail }))
  ctx.state.has_deferred_work = true
end

-- `status` is how the task ended, or `deleted`. A dead letter's children go on waiting for it.
function Graph.settle(task, status)
  if task.needed_by then
    Graph.defer('unblock', Key.followers(task.id))
    if status == 'completed' then
      Graph.defer('unblock', Key.children(task.id))
    elseif status ~= 'failed' then
      Graph.defer('cancel', Key.children(task.id), 'its dependency ' .. task.id .. ' was ' .. status)
    end
  end
  if task.blockers and status ~= 'failed' then Graph.defer('unpin', Key.pins(task.id)) end
end

function Graph.pin(task, amount)
  task.needed_by = call('HINCRBY', task.hash, 'needed_by', amount)
  if task.status == 'running' then Task.save(task) end -- Its new version tells completions.lua.
  Task.review_retention(task)
end

return Graph
