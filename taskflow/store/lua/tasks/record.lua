-- A task's hash, as a table. A field that was not loaded is fetched when first read.
local Archive = require('server.archive')
local Buffer = require('base.buffers')
local C = require('constants')
local Fields = require('tasks.fields')
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local Stats = require('server.stats')
local ctx = require('base.context')
local refuse = require('base.refuse')
local split = require('base.text').split
local successors = require('base.text').successors
local call, try = redis.call, redis.pcall
local checked, sound = Fields.checked, Fields.sound

local Task = {}

local Lazy = {
  __index = function(task, field)
    task[field] = checked(task, field, call('HGET', task.hash, field))
    return task[field]
  end,
}

local function require_fields(task)
  if not task.name then Fields.reset(task, 'name') end
  if not task.created_at then Fields.reset(task, 'created_at') end
  if task.status == 'running' and not task.started_at then Fields.reset(task, 'started_at') end
  return task
end

-- Each loader gives nil if there is no such task, or if its key holds something other than a hash.
-- This one and the next run for every task, and spell their table out so that it is made at its full
-- size: growing it field by field is slow.
function Task.load(id)
  local hash = Key.task(id)
  local status, name, version, created_at, ready_at, started_at, token, lane,
    workflow, unique, callback_url, needed_by, blockers, has_children = unpack(try('HMGET', hash,
    'status', 'name', 'version', 'created_at', 'ready_at', 'started_at', 'token', 'lane',
    'workflow', 'unique', 'callback_url', 'needed_by', 'blockers', 'has_children'))
  if not status then return nil end
  local task = {
    id = id, hash = hash, workflow = workflow, unique = unique, callback_url = callback_url,
    has_children = has_children,
    status = nil, name = nil, version = nil, created_at = nil, ready_at = nil, started_at = nil, token = nil,
    lane = nil, needed_by = nil, blockers = nil, finished_at = nil, result = nil, execution = nil,
  }
  task.status = checked(task, 'status', status) or Fields.reset(task, 'status')
  task.name, task.version = checked(task, 'name', name), checked(task, 'version', version)
  task.created_at, task.started_at = checked(task, 'created_at', created_at), checked(task, 'started_at', started_at)
  task.token, task.ready_at = checked(task, 'token', token), ready_at and checked(task, 'ready_at', ready_at)
  task.lane = lane and checked(task, 'lane', lane)
  task.needed_by = needed_by and checked(task, 'needed_by', needed_by)
  task.blockers = blockers and checked(task, 'blockers', blockers)
  return setmetatable(require_fields(task), Lazy)
end

-- What tasks that are submitted alike may still each have for themselves. Scripts only pass these on.
local OWN = { meta = true, key = true, fair_key = true }
for _, name in ipairs(Payloads.NAMES) do OWN[name] = true end

-- Makes `task` stand for another, if their fields differ in no more than that. Gives the bytes that differ.
local function refill(task, flat)
  local bytes = 0
  for i = 1, #flat, 2 do
    local field, value = flat[i], flat[i + 1]
    if task[field] ~= value then
      if not (OWN[field] and task[field]) then return nil end
      task[field], bytes = value, bytes + #value
    elseif field == 'payload' then
      bytes = bytes + #value
    end
  end
  return bytes
end

-- Every field, which is the cheaper way for a task that has not run yet. Also gives their bytes.
-- Its `created_at` needs no check if it is the `stamp` of its entry.
--
-- `earlier` is a task from here that the caller has done with. It is given back, as this task, if this
-- one is like it. That spares the checks, and tells the caller that what it found then holds again.
function Task.load_whole(id, stamp, earlier)
  local hash = Key.task(id)
  local flat = try('HGETALL', hash)
  if earlier and #flat == earlier.words then
    earlier.id, earlier.hash, earlier.created_at = id, hash, stamp
    local bytes = refill(earlier, flat)
    if bytes then return earlier, bytes end
  end
  if not flat[1] then return nil, 0 end

  sound.created_at = stamp
  local task = { id = id, hash = hash, words = #flat, status = nil, name = nil, payload = nil, created_at = nil }
  local bytes = 0
  for i = 1, #flat, 2 do
    local field, value = flat[i], flat[i + 1]
    if sound[field] == value then
      task[field] = value
    else
      task[field], bytes = checked(task, field, value) or nil, bytes + #value
    end
  end
  if task.status == 'pending' and task.name and task.created_at then return task, bytes end
  if not task.status then Fields.reset(task, 'status') end
  return require_fields(task), bytes
end

-- `fields` must begin with `status`.
function Task.load_some(id, fields)
  local task = { id = id, hash = Key.task(id) }
  local values = try('HMGET', task.hash, unpack(fields))
  if not values[1] then return nil end
  for i, field in ipairs(fields) do task[field] = checked(task, field, values[i]) end
  return setmetatable(task, Lazy)
end

-- Fetches several fields at once, which would otherwise take a command each.
function Task.fetch(task, fields)
  if not getmetatable(task) then return end
  for i, value in ipairs(call('HMGET', task.hash, unpack(fields))) do
    if rawget(task, fields[i]) == nil then task[fields[i]] = checked(task, fields[i], value) end
  end
end

-- Whether a task's `needs` name a feature.
function Task.lists(needs, feature)
  return type(needs) == 'string' and string.find(' ' .. needs .. ' ', ' ' .. feature .. ' ', 1, true) ~= nil
end

-- For a task that is in no group, since its needs are part of a group's name.
function Task.set_need(task, feature, is_needed)
  if Task.lists(task.needs, feature) == is_needed then return end
  local needs = {}
  for each in string.gmatch(task.needs or '', '%S+') do
    if each ~= feature then needs[#needs + 1] = each end
  end
  if is_needed then needs[#needs + 1] = feature end
  Task.save(task, 'needs', table.concat(needs, ' '))
end

-- Whether it runs with others of its name, as one batch.
function Task.is_element(task) return task.needs and Task.lists(task.needs, C.BATCHES) end

-- A callback holds a copy of a result, and a dependant or a parent keeps other tasks' results.
function Task.frees_memory(task) return task.blockers or task.has_children or task.name == C.CALLBACK end

-- The task that an `id:created_at` entry names, and not a later one that reuses its id.
function Task.named_by(entry)
  local id, created_at = split(entry)
  local task = Task.load(id)
  return task and task.created_at == created_at and task or nil
end

function Task.entry(task) return task.id .. ':' .. task.created_at end

function Task.refuse_missing(id) refuse('not_found', 'no task has the id ' .. id) end

-- The task of an operator's action.
function Task.target()
  local task = Task.load(ctx.args.id) or Task.refuse_missing(ctx.args.id)
  if ctx.args.version and ctx.args.version ~= tonumber(task.version or 1) then
    refuse('version', ctx.args.id .. ' has changed, and is now at version ' .. (task.version or 1))
  end
  return task
end

-- Takes fields and their values in turn. '' clears a field.
function Task.save(task, ...)
  local changes = { ... }
  for i = 1, #changes, 2 do
    local value = changes[i + 1]
    task[changes[i]] = value ~= '' and value
  end
  if ctx.rebuild then return call('HSET', task.hash, ...) end -- Putting a task back is no change to it.
  task.version = successors[task.version or '1']
  call('HSET', task.hash, 'version', task.version, 'updated_at', ctx.now_text, ...)
end

function Task.has_ended(status) return status ~= 'pending' and status ~= 'running' end

-- Changes the status, with the counters and the event that go with it, and saves more fields.
-- `Task.start` is the only way to `running`.
function Task.move(task, status, event, ...)
  local previous = task.status
  Buffer.shift(Key.metrics, previous, status)
  if task.workflow then Buffer.shift(Key.workflow(task.workflow), previous, status) end
  if previous == 'running' then Buffer.index(Key.running, task.id, false) end
  if ctx.archiving and (Task.has_ended(status) or Task.has_ended(previous)) then Archive.note(task) end
  Stats.emit(event, status, task.name, task.id)
  Task.save(task, 'status', status, ...)
end

-- Every task comes this way, so it does no more than it must: `started_at` stands for `updated_at`,
-- the caller counts its starts, and the table is left as it was. Gives the attempt's number and the version.
function Task.start(task, token, ...)
  local attempt, version = successors[task.attempt or '0'], successors[task.version or '1']
  if task.workflow then Buffer.shift(Key.workflow(task.workflow), 'pending', 'running') end
  Buffer.index(Key.running, task.id, task.created_at)
  Stats.emit('started', 'running', task.name, task.id)
  call('HSET', task.hash, 'status', 'running', 'version', version, 'token', token,
    'started_at', ctx.now_text, 'attempt', attempt, ...)
  return attempt, version
end

function Task.holds_token(task, token)
  return task ~= nil and task.status == 'running' and task.token == token
end

function Task.refuse_state(task, rule)
  refuse('wrong_state', task.id .. ' is ' .. task.status .. ': ' .. rule)
end

-- Retention may take a completed or cancelled task once nothing needs it.
function Task.review_retention(task)
  if task.status == 'completed' or task.status == 'cancelled' then
    local needed = task.needed_by and tonumber(task.needed_by) > 0
    Buffer.index(Key.finished, task.id, not needed and (task.finished_at or Fields.reset(task, 'finished_at')))
  end
end

return Task
