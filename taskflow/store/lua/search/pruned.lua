-- A deletion knows its tasks by their stamps, but one that is pruned before its step can then be deleted
-- from history only by its id. So pruning leaves that id for each deletion whose filter the task meets.
--
-- `deletions` has the operations that want to know. `operation:ID:pruned` has one's `filter`, and ids by stamp.
local C = require('constants')
local Key = require('base.keys')
local Matching = require('search.matching')
local ctx = require('base.context')
local call = redis.call

local Pruned = {}

local MOST_CHECKS = 2000

-- For an operation that is about to list its tasks. It ends with the operation, or with its hold.
function Pruned.watch(operation_id, filter)
  call('HSET', Key.operation_pruned(operation_id), 'filter', filter)
  call('EXPIRE', Key.operation_pruned(operation_id), 2 * C.HELD_SECONDS)
  call('SADD', Key.deletions, operation_id)
end

function Pruned.forget(operation_id)
  call('UNLINK', Key.operation_pruned(operation_id))
  call('SREM', Key.deletions, operation_id)
end

local function read_filters()
  local found = {}
  for _, operation_id in ipairs(call('SMEMBERS', Key.deletions)) do
    local filter = call('HGET', Key.operation_pruned(operation_id), 'filter')
    if filter then found[operation_id] = cjson.decode(filter) else Pruned.forget(operation_id) end
  end
  return found
end

-- For a task that is about to be pruned. False if this call has done enough, and must leave it.
function Pruned.note(task)
  if not ctx.archiving then return true end
  local pruning = ctx.state.pruning or { filters = read_filters(), checks = 0, searched = 0 }
  ctx.state.pruning = pruning
  if pruning.checks > MOST_CHECKS or pruning.searched > C.SCRIPT_BYTES then return false end
  for operation_id, filter in pairs(pruning.filters) do
    local matches, bytes = Matching.check(task.id, filter)
    if matches then call('HSET', Key.operation_pruned(operation_id), task.created_at, task.id) end
    pruning.checks, pruning.searched = pruning.checks + 1, pruning.searched + bytes
  end
  return true
end

function Pruned.id_at(operation_id, stamp) return call('HGET', Key.operation_pruned(operation_id), stamp) end

return Pruned
