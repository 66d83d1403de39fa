-- Events and statistics. events.py and metrics.py read them.
--
-- Statistics are kept by minute, by hour and for all time. Rather than write each three times, scripts
-- add them to `stats:recent`, which readers count in, and which is shared out once its minute has ended.
local Buffer = require('base.buffers')
local C = require('constants')
local Key = require('base.keys')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Stats = {}

local BUCKETS = C.BUCKETS
local EVENTS_IN_ENTRY = 100
-- This bounds the time that sharing out takes.
local MOST_RECENT_FIELDS = 500

local words, word_count, event_count, last_event, last_status, last_name
local counts
ctx.on_start(function()
  words, word_count, event_count, last_event = nil, 0, 0, nil
  counts = nil
end)

local function publish()
  if event_count == 0 then return end
  call('XADD', Key.events, 'MAXLEN', '~', '2000', '*', 'events', table.concat(words, ' '))
  words, word_count, event_count, last_event = nil, 0, 0, nil
end

function Stats.emit(event, status, name, id)
  if event == last_event and status == last_status and name == last_name then
    word_count = word_count + 1
    words[word_count] = id
  else
    local line = event .. ' ' .. status .. ' ' .. name .. ' ' .. id
    if word_count == 0 then
      words, word_count = { line }, 1
    else
      words[word_count] = words[word_count] .. '\n' .. line
    end
    last_event, last_status, last_name = event, status, name
  end
  event_count = event_count + 1
  if event_count == EVENTS_IN_ENTRY then publish() end
end

function Stats.emit_all(event, status, name, ids)
  local first = 1
  while ids[first] do
    local last = math.min(#ids, first + EVENTS_IN_ENTRY - event_count - 1)
    event_count = event_count + last - first
    Stats.emit(event, status, name, table.concat(ids, ' ', first, last))
    first = last + 1
  end
end

function Stats.total(counter, amount) Buffer.add(Key.metrics, 'total:' .. counter, amount or 1) end

-- `*` stands for all names: readers add the names up, so only what has no name is stored there.
function Stats.count(name, counter, amount)
  local field = name .. '|' .. counter
  counts = counts or {}
  counts[field] = (counts[field] or 0) + (amount or 1)
end

-- The first whose bound is not below the duration.
local function bucket_of(duration)
  local low, high = 1, #BUCKETS + 1
  while low < high do
    local sum = low + high
    local middle = (sum - sum % 2) / 2
    if duration > BUCKETS[middle] then low = middle + 1 else high = middle end
  end
  return low
end

-- Adds durations to a histogram, and gives their sum. Most fall in the same bucket as the one before.
local function observe(name, kind, durations)
  local sum, first = 0, 1
  while durations[first] do
    local bucket = bucket_of(durations[first])
    local above, up_to, after = BUCKETS[bucket - 1] or -1, BUCKETS[bucket] or math.huge, first
    local duration = durations[first]
    repeat
      sum, after = sum + duration, after + 1
      duration = durations[after]
    until not duration or duration <= above or duration > up_to
    Stats.count(name, kind .. ':' .. int(bucket - 1), after - first)
    first = after
  end
  Stats.count(name, kind, sum)
  return sum
end

-- Adds attempts to the histograms: how long each ran, and how long it had waited. `counter` is
-- `completed` or `errors`.
function Stats.attempts(name, counter, runs, waits)
  Buffer.add(Key.metrics, 'run', observe(name, 'run', runs))
  observe(name, 'wait', waits)
  Stats.count(name, counter, #runs)
  Buffer.add(Key.metrics, 'attempts', #runs)
end

function Stats.attempt(task, counter, duration)
  local waited = math.max(0, task.started_at - (task.ready_at or task.created_at))
  Stats.attempts(task.name, counter, { duration }, { waited })
end

local function share_out()
  local recent = ctx.stats_minute and call('HGETALL', Key.recent_stats) or {}
  if not recent[1] then return end
  local minute, hour = Key.stats_by_minute(int(ctx.stats_minute)), Key.stats_by_hour(int(ctx.stats_minute / 60))
  for i = 1, #recent, 2 do
    for _, key in ipairs({ minute, hour, Key.stats }) do call('HINCRBY', key, recent[i], recent[i + 1]) end
  end
  call('EXPIRE', minute, '90000')
  call('EXPIRE', hour, '691200')
  call('DEL', Key.recent_stats)
end

function Stats.flush()
  publish()
  if not counts then return end
  local minute = math.floor(ctx.now / 6e7)
  if minute ~= ctx.stats_minute then
    share_out()
    ctx.stats_minute = minute
    call('HSET', Key.meta, 'stats_minute', int(minute))
  end
  local has_grown = false
  for field, amount in pairs(counts) do
    has_grown = call('HINCRBY', Key.recent_stats, field, int(amount)) == amount or has_grown
  end
  counts = nil
  if has_grown and call('HLEN', Key.recent_stats) > MOST_RECENT_FIELDS then share_out() end
end

return Stats
