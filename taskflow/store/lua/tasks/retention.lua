-- Removing finished tasks: when their retention ends, or sooner to make room.
local Archive = require('server.archive')
local Buffer = require('base.buffers')
local C = require('constants')
local Key = require('base.keys')
local Life = require('tasks.lifecycle')
local Memory = require('server.memory')
local Pruned = require('search.pruned')
local Stats = require('server.stats')
local Task = require('tasks.record')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Retention = {}

-- Whoever waits for a result has this long to read it.
local READING_TIME = 1e6

-- Removes one that is in `finished`. False if it must stay for now, as while the archive needs it.
function Retention.remove(id)
  local task = Task.load_some(id, { 'status', 'workflow', 'created_at' })
  if not task then
    Life.forget_orphan(id, 'completed')
    Buffer.index(Key.finished, id, false)
  elseif Archive.awaits(task) or not Pruned.note(task) then
    return false
  else
    Life.delete(task, true)
  end
  return true
end

-- Removes up to `most` finished tasks, until memory is not short with `more` bytes on top.
-- Gives how many, and how soon another may go if its being too new was what stopped this.
function Retention.make_room(most, more)
  if Archive.is_starting() then return 0 end
  Buffer.flush()
  Memory.measure()
  local newest = Memory.is_overrun() and ctx.now or ctx.now - READING_TIME
  local found = call('ZRANGE', Key.finished, '0', int(math.min(most, C.SCRIPT_TASKS) - 1), 'WITHSCORES')
  local removed, next_in = 0, nil
  for i = 1, #found, 2 do
    if not Memory.is_short(more) then break end
    if tonumber(found[i + 1]) > newest then
      next_in = found[i + 1] - newest
      break
    end
    if Retention.remove(found[i]) then
      removed = removed + 1
      Memory.measure()
    end
  end
  Stats.total('removed_early', removed)
  return removed, next_in
end

return Retention
