-- A task's hash, as a table. A field that was not loaded is fetched when first read.

local Task = {}

local Lazy = {
  __index = function(task, field)
    local value = call('HGET', task.hash, field)
    if value == '' then value = false end
    task[field] = value
    return value
  end,
}

local USUAL_FIELDS = {
  'status', 'name', 'version', 'created_at', 'ready_at', 'started_at', 'token', 'lane',
  'workflow', 'unique', 'callback_url', 'needed_by', 'blockers',
}

-- Nil if there is no such task.
function Task.load(id, fields)
  local hash = P .. 'task:' .. id
  local task = read(hash, fields or USUAL_FIELDS)
  if not task.status then return nil end
  task.id, task.hash = id, hash
  return setmetatable(task, Lazy)
end

-- The task that an `id:created_at` entry names, and not a later one that reuses its id.
function Task.named_by(entry)
  local id, created_at = split(entry)
  local task = Task.load(id)
  return task and task.created_at == created_at and task or nil
end

function Task.entry(task) return task.id .. ':' .. task.created_at end

-- The task of an operator's action.
function Task.target()
  local task = Task.load(args.id) or no_such_task(args.id)
  if args.version and args.version ~= tonumber(task.version or 1) then
    refuse('version', args.id .. ' has changed, and is now at version ' .. (task.version or 1))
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
  task.version = int((task.version or 1) + 1)
  call('HSET', task.hash, 'version', task.version, 'updated_at', NOW, ...)
end

function Task.has_ended(status) return status ~= 'pending' and status ~= 'running' end

-- Changes the status, with the counters and the event that go with it, and saves more fields.
function Task.move(task, status, event, ...)
  local previous = task.status
  Buffer.add('metrics', previous, -1)
  Buffer.add('metrics', status, 1)
  if task.workflow then
    Buffer.add('workflow:' .. task.workflow, previous, -1)
    Buffer.add('workflow:' .. task.workflow, status, 1)
  end
  if previous == 'running' then Buffer.index('running', task.id, false) end
  if status == 'running' then Buffer.index('running', task.id, task.created_at) end
  if archiving and (Task.has_ended(status) or Task.has_ended(previous)) then Archive.note(task) end
  Stats.emit(event, status, task.name, task.id)
  Task.save(task, 'status', status, ...)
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
    Buffer.index('finished', task.id, not needed and task.finished_at)
  end
end
