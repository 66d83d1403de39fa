#!lua flags=allow-oom
-- Takes the next step of an operation, or without `id` of the one that has waited longest.
-- Answers as `Operation.answer`, or false if none runs. A resend only takes one more step.
local Action = require('tasks.actions')
local Archive = require('server.archive')
local Buffer = require('base.buffers')
local C = require('constants')
local Key = require('base.keys')
local Life = require('tasks.lifecycle')
local Matching = require('search.matching')
local Operation = require('search.operation')
local Pruned = require('search.pruned')
local Task = require('tasks.record')
local Trial = require('search.trial')
local ctx = require('base.context')
local int = require('base.text').int
local read = require('base.commands').read
local call = redis.call
local args = ...

local TRIAL_CHECK_MICROS = 1e6

local id = args.id or call('ZRANGE', Key.operations, '0', '0')[1]
if not id then return false end
local key, list = Key.operation(id), Key.operation_tasks(id)
if not args.id and call('EXISTS', key) == 0 then return call('ZREM', Key.operations, id) and false end
if Operation.status(id) ~= 'running' then
  return Operation.answer(id)
end

local operation = read(key, { 'action', 'stored_filter', 'delay', 'trial', 'passed', 'done', 'by' })
local filter, searched, changed = cjson.decode(operation.stored_filter), 0, {}

local function conclude(status)
  Operation.finish(id, status)
  if args.audited then Operation.record_end(id) end
  return Operation.answer(id)
end

-- How many more tasks it may act on before it must see how they end.
local is_on_trial = operation.trial and not operation.passed
local allowed = is_on_trial and operation.trial - (operation.done or 0) or math.huge
if allowed == 0 or (is_on_trial and call('EXISTS', list) == 0) then
  local verdict = Trial.judge(key)
  if verdict == 'stopped' then
    return conclude('cancelled')
  elseif verdict == 'waiting' then
    call('ZADD', Key.operations, int(ctx.now + TRIAL_CHECK_MICROS), id)
    return Operation.answer(id)
  end
  is_on_trial, allowed = false, math.huge
end

local function act_on_absent(stamp, archived_id)
  if archived_id == '' then archived_id = Pruned.id_at(id, stamp) end
  if not archived_id then return 'it no longer exists' end
  if not ctx.archiving then return 'it is only in history, which is turned off' end
  Archive.note({ id = archived_id, created_at = stamp })
  changed[#changed + 1] = archived_id
end

-- Gives the reason for leaving the task alone, if there is one.
local function act(stamp, archived_id)
  local task_id = Matching.id_at(stamp)
  if not task_id then return act_on_absent(stamp, archived_id) end
  local matches, bytes = Matching.check(task_id, filter)
  searched = searched + bytes
  local task = Task.load(task_id)
  if not task then
    if filter.status == 'failed' and call('ZREM', Key.dlq, task_id) == 1 then Life.forget_orphan(task_id, 'failed') end
    return 'it no longer exists'
  end
  if not matches then return 'it no longer matches the filter' end
  local reason = Action[operation.action](task, tonumber(operation.delay))
  if reason then return reason end
  changed[#changed + 1] = task_id
  if is_on_trial then
    Trial.add(key, task)
    allowed = allowed - 1
  end
end

local entries = call('LPOP', list) or ''
for place, stamp, archived_id in string.gmatch(entries, '()(%d+):?(%S*)') do
  if searched > C.SCRIPT_BYTES or allowed == 0 then
    call('LPUSH', list, string.sub(entries, place))
    break
  end
  local reason = act(stamp, archived_id)
  Buffer.add(key, reason and 'refused: ' .. reason or 'done', 1)
end
Buffer.flush()
if changed[1] then Operation.record_tasks(id, operation.action, operation.by, changed) end

if not is_on_trial and call('EXISTS', list) == 0 then return conclude('completed') end
call('ZADD', Key.operations, ctx.now_text, id)
return Operation.answer(id)
