#!lua flags=allow-oom
-- Queues a dead letter again. The blobs, if any, are a new payload and the secrets that it drops,
-- which the task's `meta`, errors and logs may still repeat. `filled` are the fields that follow from it.
-- `from` is the place in its timeline from which it is to do everything again.
local Blobs = require('tasks.blobs')
local Index = require('search.index')
local Journal = require('durable.journal')
local Life = require('tasks.lifecycle')
local Limits = require('limits.lanes')
local Payloads = require('tasks.payloads')
local Task = require('tasks.record')
local Unique = require('tasks.unique')
local call = redis.call
local args, blobs = ...

local task = Task.target()
if task.status ~= 'failed' then Task.refuse_state(task, 'only a dead letter can be retried') end

Blobs.refuse_swept(args.large)

-- They decide where it now goes, but are saved only once nothing can refuse.
local filled = args.filled or {}
for field, value in pairs(filled) do task[field] = value ~= '' and value end
if filled.cost then Limits.check_cost(task) end
if task.unique and Unique.take(task) then Task.refuse_state(task, 'another task now holds its unique_key') end
-- Saved steps were worked out from the old payload.
if blobs[1] then Journal.discard(task.id) elseif args.from then Journal.discard_from(task.id, args.from) end
Life.revive(task, args.delay)
for field, value in pairs(filled) do
  if value == '' then call('HDEL', task.hash, field) else call('HSET', task.hash, field, value) end
end
if blobs[1] then
  Index.renew(task)
  Payloads.erase(task.hash)
  Task.save(task, Payloads.fields(blobs[1], 'former_secrets', blobs[2]))
  Blobs.keep(task.id, task.hash, 'payload', blobs[1])
end
