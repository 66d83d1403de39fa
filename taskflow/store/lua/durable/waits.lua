-- What a durable function waits for. `waits:ID` has each wait by its key, as JSON.
--
-- A wait has a `kind`, `started_at`, and `finished_at` once it is over. A sleep or a signal may have a
-- `deadline`. A signal has a `name`, and the `field` and `sketch` of what it received. A call or a map
-- has `size` children, whose ids begin with its `prefix`; children.lua counts them. It has
-- `seen_at` once an async handler has found that they have ended.
-- A signal `is_secret` if its type has a secret.
local C = require('constants')
local Children = require('durable.children')
local Key = require('base.keys')
local Signals = require('durable.signals')
local Task = require('tasks.record')
local ctx = require('base.context')
local refuse = require('base.refuse')
local call = redis.call

local Waits = {}

-- Nil also if it is damaged, since an exchange reads it with other tasks in hand.
function Waits.get(id, key)
  local is_read, wait = pcall(cjson.decode, redis.pcall('HGET', Key.waits(id), key))
  return is_read and type(wait) == 'table' and wait or nil
end

function Waits.put(id, key, wait) call('HSET', Key.waits(id), key, cjson.encode(wait)) end

function Waits.refuse_revoked(id, token)
  if not Task.holds_token(Task.load_some(id, { 'status', 'token' }), token) then
    refuse('revoked', 'this attempt of ' .. id .. ' was revoked, and may not go on')
  end
end

function Waits.check_count(id)
  if call('LLEN', Key.timeline(id)) >= C.MAX_STEPS then
    refuse('invalid', 'a task has at most 10,000 steps and waits', 'step')
  end
end

-- `timeline:ID` lists steps and waits as they began. `entry` is JSON with at least their `key`.
-- Gives how many there now are.
function Waits.note(id, entry) return call('RPUSH', Key.timeline(id), ctx.now_text .. ' ' .. entry) end

function Waits.open(id, key, wait)
  wait.started_at = ctx.now_text
  if wait.prefix then Children.expect(id, wait.prefix, wait.size) end
  Waits.put(id, key, wait)
  Waits.note(id, cjson.encode({ key = key, is_wait = true }))
end

function Waits.is_past(wait) return wait.deadline and tonumber(wait.deadline) <= ctx.now end

-- Whether a task that looked at this wait now would go on.
function Waits.is_ready(id, wait)
  if wait.prefix then return Children.tally(id, wait.prefix) == 0 end
  return wait.finished_at or Waits.is_past(wait) or (wait.name and Signals.peek(id, wait.name))
end

-- {its JSON; the signal's value or the one child's result; its children that have not ended; those that
-- did not complete; when the last ended}.
function Waits.describe(id, wait, with_value)
  local value, left, failed, ended_at = false, 0, 0, false
  if wait.prefix then
    left, failed, ended_at = Children.tally(id, wait.prefix)
    local is_known = with_value and wait.size == 1 and left == 0 and failed == 0
    value = is_known and Children.result(Children.id(wait.prefix, 0)) or false
  elseif wait.field and with_value then
    value = Signals.value(id, wait.field)
  end
  return { cjson.encode(wait), value, left, failed, ended_at }
end

return Waits
