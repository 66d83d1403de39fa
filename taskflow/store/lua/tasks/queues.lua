-- Where ready tasks wait.
--
-- A group holds the ready tasks of one queue and priority, as `QUEUE:PRIORITY`. A worker that meets
-- a task it has no code for sets it aside in a group for that kind alone, `QUEUE:PRIORITY|KIND`, which
-- other such workers never open. A batch's elements gather in one of those.
--
--   depths        how many tasks each group has    ready:PRIORITY[|KIND]  such groups, by their last turn
--   queue:GROUP   its tasks with no fairness key   aside                  the `PRIORITY|KIND` that exist
--   queue:GROUP#KEY  those of one key              sizes:GROUP            how many each key has
--   turns:GROUP   each key in `sizes`, and the empty one, in the order of their turns; before it, how
--                 much of its turn it has used
--
-- An entry is `id:ready_at`, and is live only while the task's hash agrees. Nothing is removed from
-- the middle of a list, which would take a scan: a task that leaves makes its entry stale, and
-- whoever meets a stale entry drops it.
local C = require('constants')
local Catalog = require('server.catalog')
local Key = require('base.keys')
local Task = require('tasks.record')
local ctx = require('base.context')
local call_with_all = require('base.commands').call_with_all
local group_of = require('base.group_of')
local int = require('base.text').int
local split = require('base.text').split
local call = redis.call

local Queue = {}

local pushes, depth_changes, size_changes, left, grown_aside, woken = {}, {}, {}, {}, {}, {}

local function reset() pushes, depth_changes, size_changes, left, grown_aside = {}, {}, {}, {}, {} end

local function has_changes() return next(depth_changes) or next(size_changes) or next(pushes) end

ctx.on_start(function()
  if has_changes() then reset() end
  woken = {}
end)

function Queue.is_paused(queue) return call('SISMEMBER', Key.paused, queue or C.DEFAULT_QUEUE) end

-- Whether no new group may be made.
function Queue.is_crowded() return call('HLEN', Key.depths) >= 3000 end

-- The queue and priority of a group, and the kind of its tasks if they were set aside.
function Queue.parts(group)
  local queue, priority, kind = string.match(group, '^([^:]*):([^|]*)|?(.*)$')
  return queue, priority, kind ~= '' and kind
end

-- A task that a limit has let by for having waited long is `boosted`, lest it be overtaken again.
function Queue.plain_group_of(task)
  return (task.queue or C.DEFAULT_QUEUE) .. ':' .. (task.boosted and 'high' or task.priority or C.DEFAULT_PRIORITY)
end

-- What a worker must have to run a task: its name, and the features that it `needs`, if any.
function Queue.kind_of(task) return task.needs and task.name .. '|' .. task.needs or task.name end

function Queue.group_of(task)
  return task.aside and Queue.plain_group_of(task) .. '|' .. Queue.kind_of(task) or Queue.plain_group_of(task)
end

function Queue.list(group, key) return key and key ~= '' and Key.queue(group) .. '#' .. key or Key.queue(group) end

-- How the sizes of a group's keys change. Its list has the keys in the order in which they came.
local function changes_of(group, key)
  local changes = size_changes[group] or group_of(size_changes, group)
  if not changes[key] then changes[#changes + 1], changes[key] = key, 0 end
  return changes
end

function Queue.count(group, key, amount)
  depth_changes[group] = (depth_changes[group] or 0) + amount
  if key and key ~= '' then
    local changes = changes_of(group, key)
    changes[key] = changes[key] + amount
  end
end

function Queue.wake(queue) woken[queue], woken['*'] = true, true end

function Queue.wake_catalog(digest) woken['catalog:' .. digest] = true end

function Queue.wake_worker(id) woken['worker:' .. id] = true end

-- Wakes no worker.
function Queue.add(task, to_front)
  local group, entry = Queue.group_of(task), task.id .. ':' .. (task.ready_at or task.created_at)
  if to_front then
    call('LPUSH', Queue.list(group, task.fair_key), entry)
  else
    local entries = group_of(pushes, Queue.list(group, task.fair_key))
    entries[#entries + 1] = entry
  end
  Queue.count(group, task.fair_key, 1)
  return group
end

local function announce_growth(task, group)
  if task.aside then grown_aside[group] = true else Queue.wake(task.queue or C.DEFAULT_QUEUE) end
end

-- A function that queues new tasks, by id and stamp, which all have these fields. It lasts until a flush.
function Queue.pusher(fields)
  local group, key = Queue.group_of(fields), fields.fair_key
  local entries = group_of(pushes, Queue.list(group, key))
  announce_growth(fields, group)
  return function(id, created_at)
    entries[#entries + 1] = id .. ':' .. created_at
    Queue.count(group, key, 1)
  end
end

function Queue.push(task, to_front) announce_growth(task, Queue.add(task, to_front)) end

-- Drops what only said where a task was, once it is there no more.
function Queue.forget_place(task)
  if task.boosted then Task.save(task, 'boosted', '') end
  if task.aside and not Task.is_element(task) then Task.save(task, 'aside', '', 'note', '') end
end

-- The caller goes on to change the task, which is what makes its entry stale.
function Queue.leave(task)
  local group = Queue.group_of(task)
  local list = Queue.list(group, task.fair_key)
  Queue.count(group, task.fair_key, -1)
  left[list] = (left[list] or 0) + 1
  Queue.forget_place(task)
end

function Queue.is_live(task, ready_at)
  return task.status == 'pending' and not task.wait and ((task.ready_at or task.created_at) == ready_at or task.damage)
end

-- For a key that has been taken out of `turns`, because its list was found empty.
function Queue.forget_key(group, key)
  call('ZREM', Key.sizes(group), key)
  changes_of(group, key)[key] = #(pushes[Queue.list(group, key)] or {})
end

-- For how long a group's oldest task has been ready, and the ids at the heads of its lists. Of its
-- keys, only the likeliest are looked at.
function Queue.age(group)
  local lists, age, heads = { Queue.list(group) }, 0, {}
  for _, turn in ipairs(call('LRANGE', Key.turns(group), '0', '2')) do
    lists[#lists + 1] = Queue.list(group, string.match(turn, ' (.*)'))
  end
  if lists[2] then lists[#lists + 1] = Queue.list(group, call('ZRANGE', Key.sizes(group), '-1', '-1')[1]) end
  for _, list in ipairs(lists) do
    local head = call('LINDEX', list, '0')
    if head then
      local id, ready_at = split(head)
      age, heads[#heads + 1] = math.max(age, ctx.now - ready_at), id
    end
  end
  return age, heads
end

-- Where workers find a group: its name without the queue.
function Queue.index_of(group) return string.match(group, ':(.*)') end

function Queue.announce(group)
  local index = Queue.index_of(group)
  call('ZADD', Key.ready(index), 'NX', ctx.now_text, group)
  if string.find(index, '|', 1, true) then call('SADD', Key.aside, index) end
end

function Queue.withdraw(group)
  local index = Queue.index_of(group)
  call('ZREM', Key.ready(index), group)
  if string.find(index, '|', 1, true) and call('EXISTS', Key.ready(index)) == 0 then call('SREM', Key.aside, index) end
end

-- Queues new tasks that have no fairness key, with no wait for a flush. Uses up `stamps`.
function Queue.push_now(fields, ids, stamps)
  local group, count = Queue.plain_group_of(fields), #ids
  for n = 1, count do stamps[n] = ids[n] .. ':' .. stamps[n] end
  call('RPUSH', Queue.list(group), unpack(stamps))
  if call('HINCRBY', Key.depths, group, int(count)) == count then Queue.announce(group) end
  Queue.wake(fields.queue or C.DEFAULT_QUEUE)
end

-- Keeps the head of a list live, so that it tells the list's age. Answers whether it now is.
local function drop_stale_head(list)
  for _ = 1, (left[list] or 0) + 100 do
    local entry = call('LINDEX', list, '0')
    if not entry then return end
    local id, ready_at = split(entry)
    local task = Task.load_some(id, { 'status', 'wait', 'ready_at', 'created_at' })
    if task and Queue.is_live(task, ready_at) then return true end
    call('LPOP', list)
  end
end

-- A key that has run out stays in `turns`, and so in `sizes`, until its turn comes.
local function flush_sizes(group, changes)
  local sizes, joined, emptied, some_left = {}, {}, {}, next(left)
  for n, size in ipairs(call('ZMSCORE', Key.sizes(group), unpack(changes))) do
    local key = changes[n]
    local now = math.max(0, (size or 0) + changes[key])
    local list = (now == 0 or some_left) and Queue.list(group, key)
    if size or now > 0 then sizes[#sizes + 1], sizes[#sizes + 2] = int(now), key end
    if not size and now > 0 then joined[#joined + 1] = '0 ' .. key end
    if now == 0 then emptied[#emptied + 1] = list elseif left[list] then drop_stale_head(list) end
  end
  if joined[1] and call('EXISTS', Key.turns(group)) == 0 then table.insert(joined, 1, '0 ') end
  call_with_all('RPUSH', Key.turns(group), joined)
  call_with_all('ZADD', Key.sizes(group), sizes)
  if emptied[1] then call('UNLINK', unpack(emptied)) end
end

local function flush_depth(group, change)
  local list, depth = Queue.list(group), call('HINCRBY', Key.depths, group, int(change))
  local holds_work = (depth <= 0 or left[list]) and drop_stale_head(list)
  if depth <= 0 and holds_work then
    -- A damaged task was counted out of a group that it was not in.
    call('HSET', Key.depths, group, call('LLEN', list))
  elseif depth <= 0 then
    call('HDEL', Key.depths, group)
    call('UNLINK', list, Key.turns(group), Key.sizes(group))
    Queue.withdraw(group)
  elseif depth == change then
    Queue.announce(group)
  end
end

function Queue.flush()
  if not has_changes() then return end
  for list, entries in pairs(pushes) do call_with_all('RPUSH', list, entries) end
  for group, changes in pairs(size_changes) do flush_sizes(group, changes) end
  for group, change in pairs(depth_changes) do flush_depth(group, change) end
  for group in pairs(grown_aside) do
    local queue, _, kind = Queue.parts(group)
    for _, digest in ipairs(Catalog.takers(kind, queue)) do Queue.wake_catalog(digest) end
  end
  reset()
end

-- One hint is enough: the worker that takes it leaves another if work remains.
function Queue.send_wake_ups()
  for name in pairs(woken) do
    local key = Key.wake(name)
    if call('LLEN', key) == 0 then
      call('RPUSH', key, '1')
      call('EXPIRE', key, '60')
    end
  end
end

return Queue
