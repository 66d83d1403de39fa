-- Finishing a script that writes: what follows from its changes, then everything that was buffered.
local Attempt = require('tasks.attempts')
local Blobs = require('tasks.blobs')
local Buffer = require('base.buffers')
local C = require('constants')
local Deferred = require('tasks.deferred')
local Index = require('search.index')
local Intake = require('tasks.intake')
local Key = require('base.keys')
local Limits = require('limits.lanes')
local Queue = require('tasks.queues')
local Replicas = require('server.replicas')
local Stats = require('server.stats')
local ctx = require('base.context')
local call = redis.call

local Commit = {}

local function create_callback(callback)
  -- The task's own queue is the one that is known to have a worker.
  local fields = { name = C.CALLBACK, queue = callback.queue or nil, max_retries = '12' }
  local id = 'task_callback_' .. ctx.stamp()
  if Blobs.keep(id, Key.task(id), 'reported_result', callback.large) then
    fields.needs, fields.reported_result = C.BLOBS, callback.large
  end
  Intake.create(id, fields, callback.payload)
end

-- Makes what this script has done so far visible to the rest of it.
function Commit.settle()
  local state = ctx.state
  if state.has_deferred_work then
    Deferred.work()
    state.has_deferred_work = false
  end
  if state.callbacks then
    for _, callback in ipairs(state.callbacks) do create_callback(callback) end
    state.callbacks = nil
  end
  Limits.admit()
  Attempt.flush()
  Queue.flush()
end

-- With a receipt, a resend gets the first answer and does nothing.
local function run_once(script, args, blobs)
  local receipt = args.receipt and Key.named(args.receipt)
  local earlier = receipt and call('GET', receipt)
  if earlier then return cjson.decode(earlier) end

  local answer = script(args, blobs) or false
  Commit.settle()
  Queue.send_wake_ups()
  Stats.flush()
  Buffer.flush()
  Index.flush()
  if not ctx.format then call('HSET', Key.meta, 'format', C.FORMAT) end
  if receipt then call('SET', receipt, cjson.encode(answer), 'EX', '60') end
  return answer
end

-- With `args.confirm`, the answer comes with the number of replicas to wait for. A script that has
-- changed nothing may set that argument to false.
function Commit.run(script, args, blobs)
  if not args.confirm then return run_once(script, args, blobs) end
  local answer = run_once(script, args, blobs)
  return { answer, args.confirm and Replicas.mark(args.confirm) or 0 }
end

return Commit
