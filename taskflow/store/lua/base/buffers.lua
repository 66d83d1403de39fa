-- Writes that many tasks share are gathered here and sent once. A command costs a few
-- microseconds, so this is much of what makes a batch cheaper than its tasks one by one.
local Key = require('base.keys')
local ctx = require('base.context')
local call_with_all = require('base.commands').call_with_all
local group_of = require('base.group_of')
local int = require('base.text').int
local call = redis.call

local Buffer = {}

local increments, indexes, is_used = {}, {}, false
ctx.on_start(function()
  if is_used then increments, indexes, is_used = {}, {}, false end
end)

local function increments_of(key)
  is_used = true
  return group_of(increments, key)
end

function Buffer.add(key, field, amount)
  local fields = increments[key] or increments_of(key)
  fields[field] = (fields[field] or 0) + amount
end

-- Moves one, or `amount`, from a counter to another.
function Buffer.shift(key, from, to, amount)
  local fields = increments[key] or increments_of(key)
  fields[from] = (fields[from] or 0) - (amount or 1)
  fields[to] = (fields[to] or 0) + (amount or 1)
end

local function send_index(key)
  local words = indexes[key]
  if words then call_with_all(words.command, key, words) end
  indexes[key] = nil
end

-- Sets a member's score in a sorted set, or removes it when `score` is false.
function Buffer.index(key, member, score)
  local words, command = indexes[key], score and 'ZADD' or 'ZREM'
  if not words or words.command ~= command then
    if words then send_index(key) end
    words = { nil, nil, command = command, count = 0 }
    indexes[key], is_used = words, true
  end
  local n = words.count
  if score then
    words[n + 1], words[n + 2], words.count = score, member, n + 2
  else
    words[n + 1], words.count = member, n + 1
  end
end

-- The same for members that share a score. They are many already, so they are sent at once.
function Buffer.index_all(key, members, score)
  send_index(key)
  if not score then return call_with_all('ZREM', key, members) end
  local words = {}
  for n = 1, #members do words[2 * n - 1], words[2 * n] = score, members[n] end
  call_with_all('ZADD', key, words)
end

function Buffer.flush()
  for key, fields in pairs(increments) do
    for field, amount in pairs(fields) do
      if amount ~= 0 then call('HINCRBY', key, field, int(amount)) end
    end
    increments[key] = nil
  end
  for key in pairs(indexes) do send_index(key) end
  if ctx.stamped then call('HSET', Key.meta, 'stamp', ctx.stamped) end
  ctx.stamped = false
end

return Buffer
