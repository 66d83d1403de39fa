-- Giving a pending task the payload and options of a later submission. Debouncing is this too.
local Blobs = require('tasks.blobs')
local Index = require('search.index')
local Journal = require('durable.journal')
local Life = require('tasks.lifecycle')
local Payloads = require('tasks.payloads')
local Stats = require('server.stats')
local Task = require('tasks.record')
local int = require('base.text').int
local call = redis.call

-- A task's past, and its place among others. Every other field came with its submission.
local KEPT = {}
for field in string.gmatch('status created_at version updated_at attempt token started_at error execution '
  .. 'lingering blockers needed_by run_if workflow label reply supersedes redact former_secrets resumes', '%S+') do
  KEPT[field] = true
end

return function(task, flat, payload)
  Life.unplace(task)
  local keeps_turn = rawget(task, 'keeps_turn')
  for _, field in ipairs(call('HKEYS', task.hash)) do
    if not KEPT[string.match(field, '^[^:]*')] then call('HDEL', task.hash, field) end
  end
  call('HSET', task.hash, Payloads.fields(payload, unpack(flat)))
  Blobs.keep(task.id, task.hash, 'payload', payload)
  -- Saved steps were worked out from the old payload.
  Journal.discard(task.id)

  task = Task.load(task.id)
  task.keeps_turn = keeps_turn
  Index.renew(task)
  if task.debounce_max and task.run_at then
    Task.save(task, 'run_at', int(math.min(task.run_at, task.created_at + task.debounce_max)))
  end
  if task.attempt and task.run_at then Task.save(task, 'scheduled_for', task.run_at) end
  Life.place(task)
  Stats.emit('changed', 'pending', task.name, task.id)
end
