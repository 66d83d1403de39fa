-- Dependencies. A task can have any number of them, or of dependants, so what follows from its
-- end is put on a stored list of chores and done a bounded amount at a time.
--
--   children:ID   dependants that need it to succeed     upstream:ID  its dependencies, by label
--   followers:ID  dependants that only need it to end    pins:ID      the results that it keeps

local Graph = {}
local has_chores = false

-- Renames the key, so that a later task with the same id starts afresh.
function Graph.add_chore(kind, key, detail)
  if call('EXISTS', P .. key) == 0 then return end
  local items = 'chore:' .. stamp()
  call('RENAME', P .. key, P .. items)
  call('LPUSH', P .. 'chores', cjson.encode({ kind = kind, items = items, detail = detail }))
  has_chores = true
end

-- `status` is how the task ended, or `deleted`. A dead letter's children go on waiting for it.
function Graph.settle(task, status)
  if task.needed_by then
    Graph.add_chore('unblock', 'followers:' .. task.id)
    if status == 'completed' then
      Graph.add_chore('unblock', 'children:' .. task.id)
    elseif status ~= 'failed' then
      Graph.add_chore('cancel', 'children:' .. task.id, 'its dependency ' .. task.id .. ' was ' .. status)
    end
  end
  if task.blockers and status ~= 'failed' then Graph.add_chore('unpin', 'pins:' .. task.id) end
end

function Graph.pin(task, amount)
  task.needed_by = call('HINCRBY', task.hash, 'needed_by', amount)
  Task.review_retention(task)
end
