-- The ways in and out of each state. Every script that changes a task goes through these.
--
-- A pending task's `wait` says where it is: empty, in a queue; `time`, in retry_queue; `limit`, in
-- a lane; `dependencies`, on its parents' lists; `thread`, nowhere, until its last attempt stops.
-- A suspended one `awaits` a `time`, a `signal` or `children`, and is in retry_queue if it has a deadline.
local Archive = require('server.archive')
local Blobs = require('tasks.blobs')
local Buffer = require('base.buffers')
local Children = require('durable.children')
local Expiry = require('tasks.expiry')
local Graph = require('tasks.graph')
local Grouping = require('tasks.grouping')
local Index = require('search.index')
local Journal = require('durable.journal')
local Key = require('base.keys')
local Limits = require('limits.lanes')
local Memory = require('server.memory')
local Queue = require('tasks.queues')
local Stats = require('server.stats')
local Task = require('tasks.record')
local Unique = require('tasks.unique')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Life = {}

local PLACING_FIELDS = {
  'lingering', 'run_at', 'wait', 'limit', 'key', 'queue', 'priority', 'aside', 'boosted', 'needs', 'fair_key',
  'expires', 'expires_at', 'awaits',
}

-- Puts a pending task that is nowhere where it belongs.
function Life.place(task, to_front)
  Task.fetch(task, PLACING_FIELDS)
  Expiry.watch(task)
  local keeps_turn = rawget(task, 'keeps_turn')
  if task.lane then
    keeps_turn = true
    Limits.give_up_turn(task)
  end
  local is_early = task.run_at and tonumber(task.run_at) > ctx.now
  if task.awaits and task.run_at and not is_early then Task.save(task, 'awaits', '') end
  if task.blockers and tonumber(task.blockers) > 0 then
    Task.save(task, 'wait', 'dependencies')
  elseif task.lingering then
    Task.save(task, 'wait', 'thread')
    if keeps_turn then Limits.keep_turn(task) end
  elseif is_early or task.awaits then
    if is_early then Buffer.index(Key.retry_queue, task.id, task.run_at) end
    Task.save(task, 'wait', task.awaits or 'time')
    if keeps_turn then Limits.keep_turn(task) end
  else
    local lane = Limits.lane_of(task)
    if lane then
      Limits.hold(task, lane)
    elseif to_front or (Task.frees_memory(task) and Memory.is_short()) then
      if task.wait then Task.save(task, 'wait', '') end
      Queue.push(task, true)
    else
      Task.save(task, 'wait', '', 'ready_at', ctx.stamp())
      Queue.push(task)
    end
  end
  Index.mark(task.created_at, task.wait)
end

-- Takes a task that is not running out of wherever it is.
function Life.unplace(task)
  if task.status == 'pending' then
    Task.fetch(task, PLACING_FIELDS)
    Expiry.unwatch(task)
    local is_timed = task.wait == 'time' or task.awaits
    if task.lane and (is_timed or task.wait == 'thread') then
      task.keeps_turn = true
      Limits.give_up_turn(task)
    elseif task.lane then
      Limits.leave(task)
    end
    if is_timed then
      Buffer.index(Key.retry_queue, task.id, false)
    elseif not task.wait then
      Queue.leave(task)
    end
    if task.lane then Task.save(task, 'lane', '') end
  elseif task.status == 'failed' then
    call('ZREM', Key.dlq, task.id)
    if not task.group then return end
    Grouping.remove(task.id, task.group)
    Task.save(task, 'group', '')
  end
end

-- Lets a suspended task look at its waits again.
function Life.wake(task)
  if not (task and task.status == 'pending' and task.awaits) then return end
  Life.unplace(task)
  Task.save(task, 'awaits', '', 'run_at', '')
  Life.place(task)
  Stats.emit('unblocked', 'pending', task.name, task.id)
end

-- For a task that has ended or is being deleted. Every child is `needed_by` its parent.
function Life.tell_parent(task, status)
  if not (task.needed_by and task.parent) or task.counted then return end
  call('HSET', task.hash, 'counted', '1')
  local failure = status ~= 'completed' and (status == 'failed' and task.error or 'null')
  if Children.count(task.parent, task.id, failure) then Life.wake(Task.load(task.parent)) end
end

local function release_children(task, status)
  if not task.has_children or status == 'failed' then return end
  Children.release(Key.calls(task.id), status ~= 'completed' and 'its parent ' .. task.id .. ' was ' .. status or nil)
end

-- commit.lua makes the callback's task.
local function call_back(task, status)
  local completed = status == 'completed'
  -- A reference is not JSON, so the callback holds it in a field of its own.
  local large = completed and Blobs.named_in(task.result) and task.result
  local payload = '{"url":' .. cjson.encode(task.callback_url) .. ',"state":{"task_id":"' .. task.id
    .. '","name":"' .. task.name .. '","status":"' .. status
    .. '","result":' .. (large and 'null,"result_is_large":true' or completed and task.result or 'null')
    .. ',"error":' .. (not completed and task.error or 'null') .. '}}'
  table.insert(ctx.kept('callbacks'), { queue = task.queue, payload = payload, large = large })
end

function Life.finish(task, status, ...)
  Task.move(task, status, status, 'finished_at', ctx.now_text, ...)
  Index.mark(task.created_at, status, ctx.now_text)
  Stats.total(status)
  Task.review_retention(task)
  Graph.settle(task, status)
  Life.tell_parent(task, status)
  release_children(task, status)
  if task.unique then
    Unique.free(task)
    -- Those who wait for a task that this one has taken the place of look again.
    for id in string.gmatch(task.supersedes or '', '%S+') do Stats.emit('superseded', 'cancelled', task.name, id) end
  end
  if task.callback_url then call_back(task, status) end
end

-- For a pending task that is nowhere.
function Life.expire(task)
  Stats.total('expired')
  Life.finish(task, 'cancelled', 'note', 'it expired before it could start', 'lane', '', 'boosted', '')
end

-- For a running task that would have been pending again, beside a newer one that holds its key.
function Life.supersede(task, holder)
  local ids = { call('HGET', Key.task(holder), 'supersedes') or '', task.supersedes or '', task.id }
  call('HSET', Key.task(holder), 'supersedes', string.sub(table.concat(ids, ' '), -2000))
  Life.finish(task, 'cancelled', 'note', holder .. ' has its key, and runs in its place', 'superseded_by', holder)
end

function Life.index_dead_letter(task, group, failed_at, cause)
  call('ZADD', Key.dlq, failed_at, task.id)
  Grouping.add(task.id, group, failed_at, cause)
end

function Life.dead_letter(task, failure)
  local group, cause = Grouping.choose(task.name, failure)
  Life.index_dead_letter(task, group, ctx.stamp(), cause)
  Stats.count(task.name, 'failed')
  Life.finish(task, 'failed', 'group', group)
end

-- For a task that is nowhere, and that must not run with what its damaged field was reset to.
function Life.dead_letter_damaged(task)
  local message = 'its field ' .. task.damage .. ' was damaged in Redis, and has been reset; check it, then retry'
  Task.save(task, 'error', cjson.encode({ type = 'DamagedTask', message = message }), 'damage', '', 'lane', '')
  Queue.forget_place(task)
  Life.dead_letter(task, { type = 'DamagedTask', family = 'damaged', template = 'a field was damaged in Redis' })
end

-- False if another task has taken its unique key.
function Life.revive(task, delay)
  if task.unique and Unique.take(task) then return false end
  Life.unplace(task)
  -- Whoever retries a task wants it to run.
  if task.expires or Expiry.has_passed(task) then Task.save(task, 'expires_at', '') end
  Task.move(task, 'pending', 'retried', 'retries', '', 'losses', '', 'crashes', '', 'finished_at', '', 'wait', '',
    'progress', '', 'damage', '', 'run_at', delay > 0 and int(ctx.now + delay) or '')
  if task.counted and Children.uncount(task.parent, task.id) then Task.save(task, 'counted', '') end
  if task.has_children then Children.retry_failed(task.id) end
  Life.place(task)
  return true
end

-- For any task that is not running. One that is `pruned` stays in history.
function Life.delete(task, pruned)
  local id, status = task.id, task.status
  local unfinished = status == 'pending' or status == 'failed'
  if unfinished then
    Life.unplace(task)
    Graph.settle(task, 'deleted')
    Life.tell_parent(task, 'deleted')
    release_children(task, 'deleted')
    if status == 'pending' and task.callback_url then call_back(task, 'cancelled') end
    if task.unique then Unique.free(task) end
  end
  Blobs.review(id)
  Buffer.add(Key.metrics, status, -1)
  Buffer.index(Key.created, id, false)
  Index.mark(task.created_at, 'deleted')
  Buffer.index(Key.finished, id, false)
  if not pruned and status ~= 'pending' then Archive.note(task) end
  call('UNLINK', task.hash, Key.logs(id), Key.upstream(id), Key.signals(id),
    Key.outputs(id), Key.reports(id), Key.emitted(id), Journal.keys(id))

  if not task.workflow then return end
  local workflow = Key.workflow(task.workflow)
  if unfinished then
    Buffer.add(workflow, status, -1)
    Buffer.add(workflow, 'cancelled', 1)
  end
  if call('HINCRBY', workflow, 'stored', '-1') == 0 then
    Buffer.flush()
    call('UNLINK', workflow, Key.workflow_tasks(task.workflow))
    call('ZREM', Key.workflows, task.workflow)
  end
end

-- For an index entry whose task was removed by something other than Taskflow.
function Life.forget_orphan(id, status)
  local stamp = call('ZSCORE', Key.created, id)
  if not stamp then return false end
  call('ZREM', Key.created, id)
  Index.mark(int(stamp), 'deleted')
  Buffer.add(Key.metrics, status, -1)
  Stats.total('orphans')
  return true
end

return Life
