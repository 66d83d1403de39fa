#!lua flags=allow-oom
-- Expires tasks, queues those whose time has come, reopens rate-limited lanes, and does deferred work.
-- Answers {tasks promoted, the time until there is more to do, or false}.
local Buffer = require('base.buffers')
local Commit = require('commit')
local Deferred = require('tasks.deferred')
local Expiry = require('tasks.expiry')
local Key = require('base.keys')
local Life = require('tasks.lifecycle')
local Limits = require('limits.lanes')
local Task = require('tasks.record')
local ctx = require('base.context')
local call = redis.call

local BATCH = '250'

local function first_score(key)
  return tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or math.huge
end

Deferred.reclaim()
if call('EXISTS', Key.retry_queue, Key.lane_timers, Key.deferred, Key.expiries) == 0 then return { 0, false } end

for _, id in ipairs(call('ZRANGE', Key.expiries, '-inf', ctx.now_text, 'BYSCORE', 'LIMIT', '0', BATCH)) do
  Buffer.index(Key.expiries, id, false)
  local task = Task.load(id)
  if task and task.status == 'pending' and Expiry.has_passed(task) then
    Life.unplace(task)
    Life.expire(task)
  end
end
Buffer.flush()

local due = call('ZRANGE', Key.retry_queue, '-inf', ctx.now_text, 'BYSCORE', 'LIMIT', '0', BATCH)
for _, id in ipairs(due) do
  Buffer.index(Key.retry_queue, id, false)
  local task = Task.load(id)
  if task then Life.place(task) else Life.forget_orphan(id, 'pending') end
end
for _, lane in ipairs(call('ZRANGE', Key.lane_timers, '-inf', ctx.now_text, 'BYSCORE', 'LIMIT', '0', '100')) do
  Limits.stir(lane)
end

ctx.budget = 250
Limits.admit()
ctx.state.has_deferred_work = true
Commit.settle()
Buffer.flush()

local next_at = math.min(first_score(Key.retry_queue), first_score(Key.lane_timers), first_score(Key.expiries))
if call('EXISTS', Key.deferred) == 1 then next_at = ctx.now end
return { #due, next_at < math.huge and math.max(0, next_at - ctx.now) }
