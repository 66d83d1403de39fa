-- Concurrency and rate limits.
--
-- A limited task waits in a lane (one for the limit, or one for each key), apart from the queues,
-- so it takes no slot and holds up nobody. A lane admits tasks to their queue only while it has
-- room, counting those that it admitted and that have not started yet. The claim checks once more,
-- since a limit may have been set or lowered meanwhile.
--
--   held:LANE    tasks that wait              starts:LANE  when tasks started, within the window
--   lanes        `LANE admitted|running`      lanes:LIMIT  the lanes in which tasks wait

local Limits = {}
local rules, stirred = {}, {}

local function rule_named(name)
  if rules[name] == nil then
    local text = call('HGET', P .. 'limits', name)
    rules[name] = text and cjson.decode(text)
  end
  return rules[name]
end

local function limit_of(lane) return string.match(lane, '^[^|]*') end

-- Nil for a task that no limit applies to.
function Limits.lane_of(task)
  local name = task.limit or task.name
  local rule = rule_named(name)
  if rule then return rule.per_key and name .. '||' .. (task.key or '') or name .. '|' end
end

local function tally(lane, counter)
  return tonumber(call('HGET', P .. 'lanes', lane .. ' ' .. counter)) or 0
end

local function change(lane, counter, amount)
  local field = lane .. ' ' .. counter
  if call('HINCRBY', P .. 'lanes', field, amount) <= 0 then call('HDEL', P .. 'lanes', field) end
  if counter ~= 'admitted' then Buffer.add('limits:usage', limit_of(lane) .. '|' .. counter, amount) end
  stirred[lane] = true
end

function Limits.stir(lane) stirred[lane] = true end

-- How many more may start now; and, if the rate is what stops the next, when it no longer will.
local function room(lane, rule, promised)
  local free = rule.concurrency and rule.concurrency - tally(lane, 'running') - promised or math.huge
  if not rule.starts then return free end
  local key, since = P .. 'starts:' .. lane, int(now - rule.window)
  local unused = rule.starts - call('ZCOUNT', key, since, '+inf') - promised
  if unused >= free then return free end
  local oldest = call('ZRANGE', key, since, '+inf', 'BYSCORE', 'LIMIT', '0', '1', 'WITHSCORES')[2]
  return unused, oldest and oldest + rule.window + 1
end

local RANK = { high = -2 ^ 51, low = 2 ^ 51 }

-- Priority orders a lane, unless it runs one task at a time: then the order of submission does.
function Limits.hold(task, lane)
  local serial = rule_named(limit_of(lane)).concurrency == 1
  local rank = not serial and RANK[task.priority] or 0
  call('ZADD', P .. 'held:' .. lane, int(rank + task.created_at), task.id)
  call('SADD', P .. 'lanes:' .. limit_of(lane), lane)
  Buffer.add('limits:usage', limit_of(lane) .. '|held', 1)
  Task.save(task, 'wait', 'limit', 'lane', lane)
  stirred[lane] = true
end

-- For a pending task that is held or admitted.
function Limits.leave(task)
  local lane = task.lane
  if task.wait == 'limit' then
    call('ZREM', P .. 'held:' .. lane, task.id)
    Buffer.add('limits:usage', limit_of(lane) .. '|held', -1)
    stirred[lane] = true
  else
    change(lane, 'admitted', -1)
  end
end

-- Takes a share for a task that is being claimed, or holds it back and answers false.
function Limits.start(task, lane)
  local rule = rule_named(limit_of(lane))
  if task.lane ~= lane or room(lane, rule, 0) <= 0 then
    Limits.hold(task, lane)
    return false
  end
  change(lane, 'running', 1)
  if rule.starts then
    local key = P .. 'starts:' .. lane
    local expired = call('ZCOUNT', key, '-inf', '(' .. int(now - rule.window))
    if expired > 0 then call('ZREMRANGEBYRANK', key, '0', int(math.min(expired, 10) - 1)) end
    call('ZADD', key, NOW, stamp())
    call('PEXPIRE', key, int(rule.window / 1000 + 1000))
  end
  return true
end

function Limits.free_share(lane) change(lane, 'running', -1) end

local function admit_from(lane)
  local held, name = P .. 'held:' .. lane, limit_of(lane)
  local rule = rule_named(name)
  -- Otherwise the limit was removed, or changed its kind of lane: all of this one move on.
  local current = rule and rule.per_key == (lane ~= name .. '|')
  local free = current and room(lane, rule, tally(lane, 'admitted')) or math.huge
  local count = math.max(0, math.min(free, budget, call('ZCARD', held)))
  budget = budget - count
  local popped = count > 0 and call('ZPOPMIN', held, int(count)) or {}
  for i = 1, #popped, 2 do
    Buffer.add('limits:usage', name .. '|held', -1)
    local task = Task.load(popped[i])
    local new_lane = task and not current and Limits.lane_of(task)
    if new_lane then
      Limits.hold(task, new_lane)
    elseif task then
      if current then change(lane, 'admitted', 1) end
      Task.save(task, 'wait', '', 'ready_at', stamp(), 'lane', current and lane or '')
      Queue.push(task)
    end
  end

  local look_again
  if call('EXISTS', held) == 0 then
    call('SREM', P .. 'lanes:' .. name, lane)
  else
    call('SADD', P .. 'lanes:' .. name, lane)
    look_again = count < free and now or select(2, room(lane, rule, tally(lane, 'admitted')))
  end
  Buffer.index('lane_timers', lane, look_again and int(look_again) or false)
end

function Limits.admit()
  local lane = next(stirred)
  while lane do
    admit_from(lane)
    stirred[lane] = nil
    lane = next(stirred)
  end
end
