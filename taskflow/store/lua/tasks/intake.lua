-- New tasks. A chunk is built by `_Chunk` in submissions.py.
local Attempt = require('tasks.attempts')
local Blobs = require('tasks.blobs')
local Buffer = require('base.buffers')
local Graph = require('tasks.graph')
local Index = require('search.index')
local Key = require('base.keys')
local Life = require('tasks.lifecycle')
local Limits = require('limits.lanes')
local Memory = require('server.memory')
local Outbox = require('server.outbox')
local Payloads = require('tasks.payloads')
local Queue = require('tasks.queues')
local Stats = require('server.stats')
local Task = require('tasks.record')
local Unique = require('tasks.unique')
local ctx = require('base.context')
local int = require('base.text').int
local read = require('base.commands').read
local refuse = require('base.refuse')
local replace = require('tasks.replacing')
local call = redis.call

local Intake = {}

-- `proposed-id actual-id status`, if the task or its unique key is already there.
local function repeat_of(id, fields)
  local actual = id
  local status = call('HGET', Key.task(id), 'status')
  if not status and fields.unique then
    actual = Unique.holder(fields.name, fields.unique)
    status = actual and call('HGET', Key.task(actual), 'status')
  end
  return status and id .. ' ' .. actual .. ' ' .. status
end

-- A template's fields and values in turn. It is also the metatable of a task made from the template.
local function flatten(fields)
  if fields.delay then fields.run_at, fields.delay = int(ctx.now + fields.delay), nil end
  local flat = { __index = fields }
  for name, value in pairs(fields) do
    if name ~= 'replace' then flat[#flat + 1], flat[#flat + 2] = name, value end
  end
  return flat
end

local function count_new(amount)
  if amount == 0 then return end
  Buffer.add(Key.metrics, 'pending', amount)
  Stats.total('submitted', amount)
  Stats.count('*', 'submitted', amount)
end

-- A function that puts a new task of this template where it belongs.
local function placer(fields, flat)
  if Task.frees_memory(fields) or fields.run_at or fields.expires or fields.expires_at then
    return function(id) Life.place(Task.load(id)) end
  end
  local lane = Limits.lane_of(fields)
  if not lane then return Queue.pusher(fields) end
  -- Its template stands in for the rest, which saves reading back what was just written.
  return function(id, created_at)
    Limits.hold(setmetatable({ id = id, hash = Key.task(id), created_at = created_at }, flat), lane)
  end
end

local function store(id, hash, fields, flat, payload)
  local created_at = ctx.stamp()
  call('HSET', hash, 'status', 'pending', 'created_at', created_at, Payloads.fields(payload, unpack(flat)))
  if fields.needs then Blobs.keep(id, hash, 'payload', payload) end
  Buffer.index(Key.created, id, created_at)
  Index.add(created_at, fields)
  Stats.emit('submitted', 'pending', fields.name, id)
  if fields.unique then Unique.give(fields.name, fields.unique, id) end
  if fields.workflow then call('RPUSH', Key.workflow_tasks(fields.workflow), id) end
  flat.place = flat.place or placer(fields, flat)
  flat.place(id, created_at)
end

function Intake.create(id, fields, payload)
  store(id, Key.task(id), fields, flatten(fields), payload)
  count_new(1)
end

function Intake.unblock(child)
  if child.status ~= 'pending' then return end
  child.blockers = call('HINCRBY', child.hash, 'blockers', '-1')
  if child.blockers == 0 then
    Life.place(child)
    Stats.emit('unblocked', 'pending', child.name, child.id)
  end
end

-- `pinned` says that the parent's `needed_by` already counts this child.
local function link(child_id, parent_id, label, pinned, is_repeat)
  local child, parent = Task.load(child_id), Task.load(parent_id)
  if is_repeat or not child or child.status ~= 'pending' then
    if parent and pinned then Graph.pin(parent, -1) end
    return
  end
  call('HSET', Key.upstream(child_id), label, parent_id)
  if parent then
    if not pinned then Graph.pin(parent, 1) end
    call('RPUSH', Key.pins(child_id), Task.entry(parent))
  end

  local status = parent and parent.status or 'deleted'
  local always = child.run_if == 'always'
  if status == 'pending' or status == 'running' or (status == 'failed' and not always) then
    call('RPUSH', always and Key.followers(parent_id) or Key.children(parent_id), Task.entry(child))
  elseif status == 'completed' or always then
    Intake.unblock(child)
  else
    Attempt.cancel(child, 'its dependency ' .. parent_id .. ' was ' .. status)
  end
end

local function is_taken_from_workflow(id, fields)
  local task = fields.workflow and Task.load_some(id, { 'status', 'workflow' })
  return task and task.workflow ~= fields.workflow
end

-- Stores a chunk. `repeats` holds those of earlier chunks, by proposed id, and gains this one's.
function Intake.admit(chunk, payloads, repeats)
  local flats, hashes, added = {}, {}, 0
  for n, id in ipairs(chunk.ids) do hashes[n] = Key.task(id) end
  -- Nearly always, one command shows that every id is new.
  local some_taken = hashes[1] and call('EXISTS', unpack(hashes)) > 0
  for n, id in ipairs(chunk.ids) do
    local use = chunk.uses[n]
    local fields = chunk.templates[use]
    local earlier = (some_taken or fields.unique) and repeat_of(id, fields)
    if not earlier then
      flats[use] = flats[use] or flatten(fields)
      store(id, hashes[n], fields, flats[use], payloads[n])
      added = added + 1
    else
      repeats[id] = earlier
      local holder = fields.replace and string.match(earlier, ' (%S+) pending$')
      if holder and holder ~= id then
        flats[use] = flats[use] or flatten(fields)
        replace(Task.load(holder), flats[use], payloads[n])
      end
      if fields.needed_by then Graph.pin(Task.load(id), fields.needed_by) end
      -- Its id was still free when it was staged.
      if is_taken_from_workflow(id, fields) then
        Buffer.add(Key.workflow(fields.workflow), 'pending', -1)
        Buffer.add(Key.workflow(fields.workflow), 'stored', -1)
      end
    end
  end
  count_new(added)
  for _, edge in ipairs(chunk.links) do
    link(edge[1], edge[2], edge[3], edge[4], repeats[edge[1]])
  end
end

-- Stores the next chunk of a committed stage, and says whether there was one.
function Intake.unpack(stage)
  local header = call('LPOP', Key.named(stage))
  if not header then return false end
  local chunk, known = cjson.decode(header), Key.stage_repeats(stage)
  local payloads = #chunk.ids > 0 and call('LPOP', Key.named(stage), int(#chunk.ids))
  local repeats = {}
  if chunk.links[1] then repeats[chunk.links[1][1]] = call('HGET', known, chunk.links[1][1]) or nil end
  Intake.admit(chunk, payloads, repeats)
  for id, row in pairs(repeats) do call('HSET', known, id, row) end
  call('EXPIRE', known, '86400') -- As long as an idempotency key, whose answer they complete.
  return true
end

-- Checks what must hold for a submission, before any of it is stored or staged.
function Intake.check(chunk)
  for _, fields in ipairs(chunk.templates) do Limits.check_cost(fields) end
  for _, fields in ipairs(Queue.is_crowded() and chunk.templates or {}) do
    if call('HEXISTS', Key.depths, Queue.plain_group_of(fields)) == 0 then
      refuse('invalid', '3,000 queue and priority pairs already hold work, which is the limit', 'queue')
    end
  end
  for n, id in ipairs(ctx.args.workflow and chunk.ids or {}) do
    local fields = chunk.templates[chunk.uses[n]]
    if is_taken_from_workflow(id, fields) then
      refuse('invalid', 'a task already has the id ' .. id, 'tasks', fields.label, 'task_id')
    end
  end
  for _, edge in ipairs(chunk.links) do
    local child, parent, in_this_batch = edge[1], edge[2], edge[4]
    -- A resend finds the child stored, and must not be refused for a parent pruned since.
    if not in_this_batch and call('EXISTS', Key.task(parent), Key.task(child)) == 0 then
      refuse('invalid', 'no task has the id ' .. parent, 'depends_on')
    end
  end
end

-- Refuses a chunk, or else `size` staged tasks, that would pass the tenant's cap. Repeats add
-- nothing, so the resend of a chunk that took the last place is not refused.
function Intake.check_room(chunk, size)
  -- Once committed, a stage is unpacked whatever room there is.
  if size and Memory.is_full(ctx.args.bytes) then refuse('full') end

  local most = ctx.max_pending
  if not most then return end
  local added = size or 0
  for n, id in ipairs(chunk and chunk.ids or {}) do
    if not repeat_of(id, chunk.templates[chunk.uses[n]]) then added = added + 1 end
  end
  local pending = tonumber(call('HGET', Key.metrics, 'pending')) or 0
  if added > tonumber(most) and tonumber(most) > 0 then
    refuse('beyond_cap', 'the tenant may have ' .. most .. ' pending tasks, so ' .. int(added)
      .. ' more can never be queued at once')
  elseif added > 0 and pending + added > tonumber(most) then
    refuse('too_many', 'the tenant may have ' .. most .. ' pending tasks, and has ' .. int(pending)
      .. '; ' .. int(added) .. ' more cannot be queued yet')
  end
end

-- The first answer and its stage, if this request's outbox row or idempotency key has been seen.
function Intake.earlier_answer()
  if ctx.args.row then
    local answer, stage = Outbox.earlier_answer()
    if answer then return answer, stage end
  end
  if not ctx.args.idempotency then return nil end
  local seen = read(Key.idempotency(ctx.args.idempotency.key), { 'request', 'answer', 'stage' })
  if seen.request and seen.request ~= ctx.args.idempotency.request then
    refuse('invalid', 'was already used for a different request', 'Idempotency-Key')
  end
  return seen.answer, seen.stage
end

return Intake
