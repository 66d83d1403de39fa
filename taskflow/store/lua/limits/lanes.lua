-- Concurrency and rate limits.
--
-- A limited task waits in a lane (one for the limit, or one for each key), apart from the queues,
-- so it takes no slot and holds up nobody. A lane admits tasks to their queue only while it has
-- room, counting those that it admitted and that have not started yet. Admission is a forecast:
-- the claim is what enforces the limit, and it sends back a task for which there is no room.
--
--   admitted:LANE  how many are in each queue, and their cost    lanes        how many run, by lane
--   lanes:LIMIT    the lanes in which tasks wait                 lane_timers  when to look at a lane again
local Buffer = require('base.buffers')
local C = require('constants')
local Catalog = require('server.catalog')
local Graph = require('tasks.graph')
local Index = require('search.index')
local Key = require('base.keys')
local Line = require('limits.line')
local Memory = require('server.memory')
local Queue = require('tasks.queues')
local Rates = require('limits.rates')
local Task = require('tasks.record')
local ctx = require('base.context')
local int = require('base.text').int
local refuse = require('base.refuse')
local split = require('base.text').split
local call = redis.call

local Limits = {}

-- A script looks into this many lanes, and leaves the rest to the next promotion.
local MOST_LOOKS = 100

local function limit_of(lane) return string.match(lane, '^[^|]*') end

-- False if there is none. Takes a lane, or a limit's name.
function Limits.rule_of(lane)
  local rules, name = ctx.kept('rules'), limit_of(lane)
  if rules[name] == nil then
    local text = call('HGET', Key.limits, name)
    rules[name] = text and cjson.decode(text)
  end
  return rules[name]
end

-- Priority orders a lane, unless it runs one task at a time: then the order of submission does.
local function is_serial(rule) return rule and rule.concurrency == 1 end

local function is_ordered(rule) return is_serial(rule) and rule.ordered ~= false end

-- Nil for a task that no limit applies to. A batch is limited as a whole, and its elements are not.
function Limits.lane_of(task)
  local name = task.limit or task.name
  local rule = ctx.kept('rules')[name]
  if rule == nil then rule = Limits.rule_of(name) end
  if not rule or Task.is_element(task) then return nil end
  return rule.per_key and name .. '||' .. (task.key or '') or name .. '|'
end

function Limits.stir(lane) ctx.kept('stirred')[lane] = true end

-- For when a queue is paused, or its workers come or go, which changes whose admissions count.
function Limits.stir_all()
  for _, name in ipairs(call('HKEYS', Key.limits)) do Graph.defer('stir', Key.lanes_of(name)) end
end

local function count_usage(lane, counter, amount)
  Buffer.add(Key.limit_usage, limit_of(lane) .. '|' .. counter, amount)
  Limits.stir(lane)
end

function Limits.count_running(lane, amount)
  if call('HINCRBY', Key.lanes, lane, amount) <= 0 then call('HDEL', Key.lanes, lane) end
  count_usage(lane, 'running', amount)
end

local function count_admitted(task, lane, sign)
  local key, group = Key.admitted(lane), Queue.plain_group_of(task)
  local count, cost = string.match(call('HGET', key, group) or '0 0', '(%d+) (%d+)')
  count, cost = count + sign, math.max(0, cost + sign * (task.cost or 1))
  if count > 0 then call('HSET', key, group, int(count) .. ' ' .. int(cost)) else call('HDEL', key, group) end
end

function Limits.check_cost(task)
  local rule = task.cost and Limits.rule_of(task.limit or task.name)
  if rule and rule.starts and tonumber(task.cost) > rule.starts then
    refuse('invalid', task.cost .. ' is more than the whole rate of ' .. rule.rate .. ', and could never start',
      'cost')
  end
end

-- A task that costs more than a rate which has since been lowered gets the whole of it.
function Limits.cost_of(task, rule) return math.min(tonumber(task.cost) or 1, rule.starts or 1) end

-- Whether `count` more may start now at this cost; if not, when they may, if only time is needed.
local function fits(lane, rule, count, cost)
  if rule.concurrency and rule.concurrency - (call('HGET', Key.lanes, lane) or 0) < count then return false end
  if not rule.starts or Rates.unused(lane, rule) >= cost then return true end
  return false, Rates.free_at(lane, rule, cost)
end

function Limits.has_room(lane)
  if not lane then return true end
  return fits(lane, Limits.rule_of(lane), 1, 1)
end

function Limits.take_share(lane, cost)
  local rule = Limits.rule_of(lane)
  Limits.count_running(lane, 1)
  if rule.starts then Rates.spend(lane, rule, cost, ctx.now) end
end

-- In an ordered lane, a task that waits to run again stays in line, and none behind it moves.
function Limits.keep_turn(task)
  local lane = Limits.lane_of(task)
  if not (lane and is_ordered(Limits.rule_of(lane))) then return end
  Line.join(task, lane, true)
  Limits.stir(lane)
  Task.save(task, 'lane', lane)
end

function Limits.give_up_turn(task)
  Line.leave(task.id, task.lane)
  Limits.stir(task.lane)
  Task.save(task, 'lane', '')
end

function Limits.hold(task, lane)
  Line.join(task, lane, is_ordered(Limits.rule_of(lane)))
  count_usage(lane, 'held', 1)
  Task.save(task, 'wait', 'limit', 'lane', lane)
  Index.mark(task.created_at, 'limit')
end

local function unhold(id, lane)
  Line.leave(id, lane)
  count_usage(lane, 'held', -1)
end

-- For a pending task that is held or admitted.
function Limits.leave(task)
  if task.wait == 'limit' then return unhold(task.id, task.lane) end
  count_admitted(task, task.lane, -1)
  Limits.stir(task.lane)
end

-- For an admitted task that may not start for long. Order comes first, unless `insist`.
function Limits.let_others_by(task, insist)
  if is_ordered(Limits.rule_of(task.lane)) and not insist then return end
  Limits.leave(task)
  Task.save(task, 'lane', '')
end

-- Whether it was last admitted on the share of a task that is blocked until it ends.
function Limits.has_borrowed(task) return task.borrowed and task.borrowed == task.ready_at end

-- Takes a share for a task that is being claimed, or holds it back and answers false.
function Limits.start(task, lane)
  local rule = Limits.rule_of(lane)
  local cost = Limits.cost_of(task, rule)
  -- An older task may have joined the lane since this one was admitted.
  local is_out_of_turn = is_ordered(rule) and select(2, Line.earliest(lane)) < tonumber(task.created_at)
  local count = 1
  if Limits.has_borrowed(task) then count, is_out_of_turn = -math.huge, false end
  if task.lane ~= lane or is_out_of_turn or not fits(lane, rule, count, cost) then
    Limits.hold(task, lane)
    return false
  end
  Limits.take_share(lane, cost)
  return true
end

-- Makes a running task count against a limit that was set, or changed, after it started.
function Limits.adopt(task)
  local lane = Limits.lane_of(task)
  if not lane or lane == task.lane then return end
  if task.lane then Limits.count_running(task.lane, -1) end
  Limits.count_running(lane, 1)
  local worker, sequence = split(task.token or ':')
  call('HSET', Key.shares(worker), task.id .. ':' .. sequence, lane)
  Task.save(task, 'lane', lane)
end

-- How many admitted tasks should start before one of this priority, and their cost. Those of a lower
-- priority, or in a queue that is paused or has no worker, might not start for a long time, and must
-- not keep its place from it.
local function admitted_ahead(priority, lane, rule)
  local admitted, count, cost = call('HGETALL', Key.admitted(lane)), 0, 0
  for i = 1, #admitted, 2 do
    local queue, its_priority = split(admitted[i])
    local comes_first = is_serial(rule) or Line.RANK[its_priority] <= Line.RANK[priority]
    if is_ordered(rule) or (comes_first and Queue.is_paused(queue) == 0 and not Catalog.passes_over(queue)) then
      local its_count, its_cost = string.match(admitted[i + 1], '(%d+) (%d+)')
      count, cost = count + its_count, cost + its_cost
    end
  end
  return count, cost
end

local function admit(task, lane, boosted, to_front)
  if boosted then Task.save(task, 'boosted', '1') end
  if lane then count_admitted(task, lane, 1) end
  Task.save(task, 'wait', '', 'ready_at', ctx.stamp(), 'lane', lane or '')
  Index.mark(task.created_at, 'ready')
  Queue.push(task, to_front or (Task.frees_memory(task) and Memory.is_short()))
end

-- Makes a pending task that is nowhere the next to be claimed.
function Limits.admit_first(task) admit(task, task.lane, true, true) end

-- Admits a held task whatever its lane's concurrency and order, if the rate allows it.
function Limits.borrow(task)
  local rule = Limits.rule_of(task.lane)
  if not (rule and rule.concurrency and fits(task.lane, rule, -math.huge, Limits.cost_of(task, rule))) then
    return false
  end
  unhold(task.id, task.lane)
  Limits.admit_first(task)
  Task.save(task, 'borrowed', task.ready_at)
  return true
end

local HELD_FIELDS = {
  'status', 'version', 'name', 'queue', 'priority', 'wait', 'aside', 'boosted', 'cost', 'fair_key', 'blockers',
  'has_children', 'created_at',
}

-- Moves held tasks on. Answers whether any remain, and when to look again if nothing else happens.
local function admit_from(lane)
  local rule = Limits.rule_of(lane)
  -- Otherwise the limit was removed, or changed its kind of lane: all of this one move on.
  local current = rule and rule.per_key == (lane ~= limit_of(lane) .. '|')
  -- Each lane may move one task beyond the budget, so that a long lane starves no other.
  local allowance = math.max(ctx.budget, 1)
  while true do
    local goes_by_age = is_ordered(rule) or (is_serial(rule) and not Line.has_keys(lane))
    local choice = goes_by_age and { id = Line.earliest(lane) } or Line.first(lane) or {}
    local id, boosted = choice.id, choice.boosted
    if not id then return false end

    local task = Task.load_some(id, HELD_FIELDS)
    local only_keeps_turn = task and task.wait ~= 'limit'
    if task and current then
      if only_keeps_turn and is_ordered(rule) then return true end
      local count, cost = admitted_ahead(boosted and 'high' or task.priority or C.DEFAULT_PRIORITY, lane, rule)
      local has_room, reopens_at = fits(lane, rule, count + 1, cost + Limits.cost_of(task, rule))
      if not (has_room or only_keeps_turn) then return true, reopens_at end
    end
    if allowance == 0 then return true, ctx.now end
    allowance, ctx.budget = allowance - 1, ctx.budget - 1

    if only_keeps_turn then
      Limits.give_up_turn(task)
      Limits.keep_turn(task)
    else
      unhold(id, lane)
      Line.move_on(lane, choice)
      local new_lane = task and not current and Limits.lane_of(task)
      if new_lane then
        Limits.hold(task, new_lane)
      elseif task then
        admit(task, current and lane, boosted)
      end
    end
  end
end

function Limits.admit()
  local stirred = ctx.state.stirred
  local lane = stirred and next(stirred)
  while lane do
    ctx.state.lane_looks = (ctx.state.lane_looks or 0) + 1
    local some_wait, look_again = true, ctx.now
    if ctx.state.lane_looks <= MOST_LOOKS then some_wait, look_again = admit_from(lane) end
    call(some_wait and 'SADD' or 'SREM', Key.lanes_of(limit_of(lane)), lane)
    if not some_wait then Line.clear(lane) end
    Buffer.index(Key.lane_timers, lane, look_again and int(look_again) or false)
    stirred[lane] = nil
    lane = next(stirred)
  end
end

return Limits
