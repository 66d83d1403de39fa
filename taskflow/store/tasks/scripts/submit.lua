#!lua
-- Stores one chunk of tasks, or commits a stage. A full Redis refuses it whole.
-- With `wait`, they are the children of the task that `fence` names.
-- Answers {the first answer to this idempotency key or outbox row, or false; the tasks that were
-- repeats; the stage to unpack, or false}.
local Blobs = require('tasks.blobs')
local Inbox = require('tasks.inbox')
local Intake = require('tasks.intake')
local Key = require('base.keys')
local Outbox = require('server.outbox')
local Task = require('tasks.record')
local Waits = require('durable.waits')
local ctx = require('base.context')
local int = require('base.text').int
local refuse = require('base.refuse')
local call = redis.call
local args, blobs = ...

local earlier, earlier_stage = Intake.earlier_answer()
if earlier and args.row then Outbox.give_receipt(earlier, earlier_stage) end
if earlier then return { earlier, {}, earlier_stage } end
local caller = args.fence and Task.load(args.fence.id)
if args.fence and not Task.holds_token(caller, args.fence.token) then
  refuse('revoked', 'this attempt of ' .. args.fence.id .. ' was revoked, and may not submit tasks')
end

if args.wait and Waits.get(args.fence.id, args.wait.key) then return { false, {}, args.stage or false } end
if args.wait then Waits.check_count(args.fence.id) end

local stage = args.stage and Key.named(args.stage)
if not stage then
  Intake.check(args.chunk)
elseif call('EXISTS', Key.stage_committed(args.stage)) == 1 then
  return { false, {}, args.stage }
elseif call('LLEN', stage) ~= args.length then
  refuse('unavailable', 'the store lost part of this submission; nothing was queued')
end
Intake.check_room(args.chunk, args.size)
Blobs.refuse_swept(args.large)
if args.inbox then Inbox.take(args.inbox) end
Blobs.accept(args.large, stage)

if args.workflow and call('EXISTS', Key.workflow(args.workflow.id)) == 0 then
  local created_at, size = ctx.stamp(), int(args.workflow.size)
  call('ZADD', Key.workflows, created_at, args.workflow.id)
  call('HSET', Key.workflow(args.workflow.id), 'created_at', created_at, 'stored', size,
    'pending', size, 'name', args.workflow.name, 'stage', args.stage or '')
end

if args.wait then
  if not caller.has_children then Task.save(caller, 'has_children', '1') end
  Waits.open(args.fence.id, args.wait.key, args.wait.wait)
end

local repeats, rows = {}, {}
if stage then
  call('PERSIST', stage)
  call('SET', Key.stage_committed(args.stage), '1', 'EX', '3600')
  call('RPUSH', Key.deferred, cjson.encode({ kind = 'unpack', items = args.stage }))
else
  Intake.admit(args.chunk, blobs, repeats)
  for _, row in pairs(repeats) do rows[#rows + 1] = row end
end

local answer = args.answer
if answer and #rows > 0 then
  answer = string.gsub(answer, '%S+', function(id) return repeats[id] and string.match(repeats[id], ' (%S+) ') end)
end
if args.row then Outbox.give_receipt(answer, args.stage) end
if args.idempotency then
  local key = Key.idempotency(args.idempotency.key)
  call('HSET', key, 'request', args.idempotency.request, 'answer', answer, 'stage', args.stage or '')
  call('EXPIRE', key, '86400')
end
return { false, rows, args.stage or false }
