-- Writes that many tasks share are gathered here and sent once. A command costs a few
-- microseconds, so this is much of what makes a batch cheaper than its tasks one by one.

local Buffer = {}
local increments, members, expiries = {}, {}, {}

-- What this script may still spend on work that it was not asked for, counted in tasks.
local budget = 100

local last_stamp = tonumber(meta[3]) or 0
local stamped = false

-- The time, but never the same twice, so that it can order tasks and tell their entries apart.
local function stamp()
  local clock_was_set_back = last_stamp - now > 1000000
  last_stamp = (last_stamp >= now and not clock_was_set_back) and last_stamp + 1 or now
  stamped = true
  return int(last_stamp)
end

local function group_of(groups, key)
  local group = groups[key]
  if not group then
    group = {}
    groups[key] = group
  end
  return group
end

-- Formatting a number is slow, and the tasks of a batch mostly have the same few counts.
local successors = {}
local function successor(count)
  successors[count] = successors[count] or int(count + 1)
  return successors[count]
end

-- `unpack` fails near 8,000 values.
local function call_with_all(command, key, values)
  for first = 1, #values, 2000 do
    call(command, key, unpack(values, first, math.min(first + 1999, #values)))
  end
end

function Buffer.add(key, field, amount)
  local fields = increments[key] or group_of(increments, key)
  fields[field] = (fields[field] or 0) + amount
end

-- Moves one from a counter to another.
function Buffer.shift(key, from, to)
  local fields = increments[key] or group_of(increments, key)
  fields[from] = (fields[from] or 0) - 1
  fields[to] = (fields[to] or 0) + 1
end

function Buffer.expire(key, seconds) expiries[key] = seconds end

-- Sets a member's score in a sorted set, or removes it when `score` is false.
function Buffer.index(key, member, score)
  local scores = members[key] or group_of(members, key)
  scores[member] = score
end

function Buffer.flush()
  for key, fields in pairs(increments) do
    for field, amount in pairs(fields) do
      if amount ~= 0 then call('HINCRBY', P .. key, field, int(amount)) end
    end
  end
  for key, seconds in pairs(expiries) do call('EXPIRE', P .. key, seconds) end
  for key, scores in pairs(members) do
    local added, removed, n, gone = {}, {}, 0, 0
    for member, score in pairs(scores) do
      if score then
        added[n + 1], added[n + 2], n = score, member, n + 2
      else
        removed[gone + 1], gone = member, gone + 1
      end
    end
    call_with_all('ZREM', P .. key, removed)
    call_with_all('ZADD', P .. key, added)
  end
  if stamped then call('HSET', META, 'stamp', int(last_stamp)) end
  increments, members, expiries, stamped = {}, {}, {}, false
end
