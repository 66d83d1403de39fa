-- An action on many tasks. `operation:ID` is its hash, and `operations` has those that run, by when
-- each is due its next step. `operation:ID:tasks` lists the tasks that it has yet to reach, a step's
-- worth in each item: a stamp for each, and `:ID` after it if the archive has the task.
local Audit = require('server.audit')
local C = require('constants')
local Key = require('base.keys')
local Pruned = require('search.pruned')
local ctx = require('base.context')
local int = require('base.text').int
local refuse = require('base.refuse')
local call = redis.call

local Operation = {}

function Operation.status(id)
  return call('HGET', Key.operation(id), 'status')
    or refuse('not_found', 'no operation has the id ' .. id .. '; one that is held waits for '
      .. C.HELD_SECONDS / 60 .. ' minutes')
end

function Operation.finish(id, status)
  call('HSET', Key.operation(id), 'status', status, 'finished_at', ctx.now_text)
  call('HDEL', Key.operation(id), 'stored_filter', 'trying', 'by')
  call('EXPIRE', Key.operation(id), C.KEPT_SECONDS)
  call('UNLINK', Key.operation_tasks(id))
  call('ZREM', Key.operations, id)
  Pruned.forget(id)
end

-- Steps write their own records, so that none is lost with a reply or a process.
function Operation.record_tasks(id, action, by, task_ids)
  local record = cjson.decode(by)
  record.action, record.target, record.task_ids = action .. '_by_filter', id, task_ids
  record.outcome, record.status = 'done', 200
  Audit.append_step(record)
end

-- For one that ends by itself. The detail is as `for_audit` in operations.py has it.
function Operation.record_end(id)
  local stored, fields, refused = call('HGETALL', Key.operation(id)), {}, 0
  for i = 1, #stored, 2 do
    fields[stored[i]] = stored[i + 1]
    if string.find(stored[i], '^refused: ') then refused = refused + stored[i + 1] end
  end
  local detail = fields.action .. ': ' .. fields.matched .. ' matched'
    .. (fields.trial and ', trying ' .. fields.trial .. ' first' or '')
    .. ', ' .. (fields.done or 0) .. ' done, ' .. int(refused) .. ' refused'
    .. (fields.stopped and ', stopped since ' .. fields.stopped or '') .. '; ' .. fields.filter
  Audit.append(Key.audit,
    { actor = 'taskflow', action = 'finish_operation', target = id, outcome = 'done', status = 200, detail = detail })
  Audit.trim()
end

-- {its id, its fields, the time until its next step}.
function Operation.answer(id)
  local due = call('ZSCORE', Key.operations, id)
  return { id, call('HGETALL', Key.operation(id)), math.max(0, (due or 0) - ctx.now) }
end

return Operation
