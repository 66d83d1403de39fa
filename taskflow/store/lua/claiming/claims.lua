-- Claiming a worker's next tasks.
local Blobs = require('tasks.blobs')
local Buffer = require('base.buffers')
local C = require('constants')
local Catalog = require('server.catalog')
local Completions = require('tasks.completions')
local Entries = require('claiming.entries')
local Expiry = require('tasks.expiry')
local Groups = require('claiming.groups')
local Key = require('base.keys')
local Life = require('tasks.lifecycle')
local Limits = require('limits.lanes')
local Priorities = require('claiming.priorities')
local Queue = require('tasks.queues')
local Rows = require('claiming.rows')
local Task = require('tasks.record')
local Unique = require('tasks.unique')
local ctx = require('base.context')
local call_with_all = require('base.commands').call_with_all
local partition = require('base.text').partition
local call = redis.call

local Claims = {}

local MOST_SHARES, MOST_GROUPS = 100, 100
-- How soon a stalled store is searched again.
local SEARCH_PAUSE = 250e3

-- The state of one `Claims.take`.
local worker, entry_for, rows, tickets, ticket_suffix, last_kind, last_known, last_row, last_plain
local room, starts, bytes, shares, looks_left, is_over, is_stalled, more, next_in

local function start(into, task, lane, ...)
  if task.unique and task.unique_while == 'pending' then Unique.free(task) end
  if task.expires_at then Expiry.unwatch(task) end
  if task.attempt then
    if task.note then Task.save(task, 'note', '') end
  elseif task.run_at then
    Task.save(task, 'scheduled_for', task.run_at)
  end
  local ticket = task.id .. ticket_suffix
  if lane then
    call('HSET', Key.shares(worker.id), ticket, lane)
    shares = shares + 1
  end
  tickets[#tickets + 1] = ticket
  local attempt, version = Task.start(task, worker.token, ...)
  local is_plain = not lane and Completions.can_end(task)
  last_row = Rows.add(into, task, attempt, is_plain and version)
  -- With no version, it is as it was submitted, and its claim took nothing but its start.
  last_plain = is_plain and not (task.version or task.needs) and task or nil
end

local function set_aside(task, queue, entry)
  if entry then Task.set_need(task, C.BATCHES, true) end
  local has_taker = Catalog.takers(Queue.kind_of(task), queue)[1]
  if task.lane and (entry or not has_taker) then Limits.let_others_by(task, entry) end
  local note = has_taker and '' or 'no worker of its queue has a task named ' .. task.name
    .. (task.needs and ', and the features ' .. task.needs or '')
    .. (Task.lists(task.needs, C.BLOBS) and ' (a worker needs TASKFLOW_BLOB_URL for large values)' or '')
  Task.save(task, 'aside', '1', 'note', note)
  Queue.push(task)
end

local function count_out(group, key)
  group.depth = group.depth - 1
  Queue.count(group.name, key, -1)
end

-- The task that an entry names, if it is fit to run. Else nil, and whether the entry is dealt with.
local function load(group, key, entry, earlier)
  local id, ready_at = partition(entry, ':')
  local task, size = Task.load_whole(id, ready_at, earlier)
  -- The worker will hold a large payload in memory, so it gets few at a time.
  if task and task.needs and Blobs.named_in(task.payload) then
    size = size + select(2, Blobs.named_in(task.payload))
  end
  if bytes > 0 and bytes + size > C.SCRIPT_BYTES then
    is_over = true
    return nil, false
  end
  bytes = bytes + size
  if not task then
    if Life.forget_orphan(id, 'pending') then count_out(group, key) end
  elseif task == earlier then
    return task
  elseif not Queue.is_live(task, ready_at) then
    return nil, true
  elseif task.damage or (task.expires_at and Expiry.has_passed(task)) then
    count_out(group, key)
    if task.lane then Limits.leave(task) end
    Expiry.unwatch(task)
    if task.damage then Life.dead_letter_damaged(task) else Life.expire(task) end
  else
    return task
  end
  return nil, true
end

local function consider(group, key, entry)
  local task, is_dealt_with = load(group, key, entry, last_plain)
  if not task then return is_dealt_with end
  if task == last_plain then -- It is like the one before, as most are, so what was decided holds again.
    count_out(group, key)
    Task.start(task, worker.token)
    Rows.extend(last_row, task)
    tickets[#tickets + 1], room, starts = task.id .. ticket_suffix, room - 1, starts + 1
    looks_left = looks_left + 0.5 -- It took half the time, at most.
    return true, task
  end

  local kind = task.needs and Queue.kind_of(task) or task.name
  if kind ~= last_kind then last_kind, last_known = kind, entry_for(kind) end
  local known = last_known
  if not known or known.batch then
    count_out(group, key)
    set_aside(task, group.queue, known)
    more = more or known
    return true, task
  end

  if worker.only_freeing and not Task.frees_memory(task) then
    group.is_closed = not is_stalled
    if not is_stalled then return false end
    -- What would free memory may be anywhere behind it.
    count_out(group, key)
    Queue.add(task)
    return true, task
  end

  local renamed = known.name ~= task.name
  local lane = Limits.lane_of((renamed or task.needs) and Catalog.as_known(task, known) or task)
  -- A task in hand would use its limit while idle, or share the blame for another's crash.
  if (lane and shares >= MOST_SHARES) or (starts >= worker.slots and (lane or (task.attempt and task.losses))) then
    is_over = true
    return false
  end

  count_out(group, key)
  if task.lane then Limits.leave(task) end
  if task.needs then Task.set_need(task, C.BATCHES, false) end -- Its handler takes no batches any more.
  if task.boosted or task.aside then Queue.forget_place(task) end
  if renamed then Unique.rename(task, known) end
  if not lane and task.lane then Task.save(task, 'lane', '') end
  if not lane or Limits.start(task, lane) then
    start(rows, task, lane)
    room, starts = room - 1, starts + 1
  else
    more = true -- Its lane may admit it, or another, as this script ends.
  end
  return true, task
end

local function ask_again_in(delay) next_in = math.min(next_in or delay, delay) end

-- An element may have to go in a smaller batch than the others, to find the one that fails.
local function gather(group, size)
  local elements, is_full = {}, false
  local function add(_, key, entry)
    local task, is_dealt_with = load(group, key, entry)
    if not task then return is_dealt_with end
    local is_suspect = task.losses and tonumber(task.losses) >= C.LOSSES_BEFORE_ISOLATION
    local its_size = math.min(size, is_suspect and 1 or tonumber(task.batch_max) or size)
    is_full = #elements >= its_size
    if is_full then return false end
    count_out(group, key)
    elements[#elements + 1], size = task, its_size
    return true, task
  end
  local looks = 0
  while #elements < size and group.depth > 0 and looks < size + C.SCRIPT_TASKS and not (is_full or is_over) do
    looks = looks + Entries.take(group, size - #elements, add)
  end
  return elements
end

-- Elements that have come back have gathered once already.
local function due_in(group)
  if group.depth >= group.entry.batch.size then return 0 end
  local age, heads = Queue.age(group.name)
  for _, id in ipairs(heads) do
    if redis.pcall('HEXISTS', Key.task(id), 'attempt') == 1 then return 0 end
  end
  return group.entry.batch.wait - age
end

-- A batch takes one slot and one share of its limit. Its row is a list of its elements' rows.
local function take_batch(group)
  local entry = group.entry
  group.is_closed = true
  if worker.only_freeing then return end
  local delay = due_in(group)
  if delay > 0 then return ask_again_in(delay) end
  local lane = Limits.lane_of(entry)
  local has_room, reopens_at = Limits.has_room(lane)
  if not has_room then return reopens_at and ask_again_in(reopens_at - ctx.now) end
  if starts >= worker.slots then
    more, is_over = true, true -- What the worker has in hand must run out, to free a slot for it.
    return Queue.wake_catalog(worker.catalog)
  end

  local elements, batch = gather(group, entry.batch.size), {}
  group.is_closed, is_over = false, true
  if not elements[1] then return end
  if lane then
    Limits.take_share(lane, 1)
    Task.save(elements[1], 'lane', lane)
  end
  for n, task in ipairs(elements) do
    if entry.name ~= task.name then Unique.rename(task, entry) end
    start(batch, task, n == 1 and lane, 'batch', #elements)
  end
  rows[#rows + 1], room, starts = batch, room - 1, starts + 1
end

-- The groups take turns, for up to `most` starts in all.
local function serve(groups, most)
  local goal = starts + most
  while groups[1] and starts < goal and looks_left >= 1 and not is_over do
    local group = table.remove(groups, 1)
    if group.entry and group.entry.batch then
      take_batch(group)
    else
      local share = math.min(math.ceil((goal - starts) / (#groups + 1)), math.floor(looks_left))
      local looks = Entries.take(group, share, consider)
      looks_left = looks_left - looks
    end
    if groups.has_rivals then call('ZADD', Key.ready(Queue.index_of(group.name)), 'XX', ctx.stamp(), group.name) end
    if group.depth > 0 and not group.is_closed then groups[#groups + 1] = group end
  end
end

-- `asker` has an `id`, `sequence`, `token`, `catalog` and `queues`; its free `slots`, and its `room`
-- with what it wants in hand; `only_freeing` when memory allows no other tasks; and `passed` for
-- priorities.lua, which this changes.
-- Gives {the claims' rows, whether ready work remains, how soon a batch will be due}.
function Claims.take(asker)
  worker, entry_for, rows, tickets = asker, Catalog.of(asker.catalog), {}, {}
  room, starts, bytes, shares, looks_left = asker.room, 0, 0, 0, C.SCRIPT_TASKS
  ticket_suffix, last_kind, last_plain = ':' .. asker.sequence, nil, nil
  is_over, more, next_in = false, false, nil
  is_stalled = asker.only_freeing and call('EXISTS', Key.running) == 0

  local levels, aside = {}, call('SMEMBERS', Key.aside)
  for level, priority in ipairs(C.PRIORITIES) do
    levels[level] = Groups.open(priority, worker.queues, math.min(room + 2, MOST_GROUPS), aside, entry_for)
  end
  while room > 0 and looks_left >= 1 and not is_over do
    local level, most = Priorities.choose(levels, worker.passed, room)
    if not level then break end
    local before = starts
    serve(levels[level], most)
    Priorities.count(levels, worker.passed, level, starts - before)
  end
  call_with_all('SADD', Key.claims(worker.id), tickets)
  Buffer.shift(Key.metrics, 'pending', 'running', #tickets)
  if is_stalled and starts == 0 then return rows, false, SEARCH_PAUSE end

  for _, groups in ipairs(levels) do
    more = more or groups.is_partial
    for _, group in ipairs(groups) do
      if group.entry then Queue.wake_catalog(worker.catalog) else Queue.wake(group.queue) end
      more = true
    end
  end
  return rows, more, next_in
end

return Claims
