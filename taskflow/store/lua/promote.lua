#!lua flags=allow-oom
-- Queues tasks whose time has come, reopens rate-limited lanes, and does chores.
-- Answers {tasks promoted, the time until there is more to do, or false}.

local BATCH = '250'

local function first_score(key)
  return tonumber(call('ZRANGE', P .. key, '0', '0', 'WITHSCORES')[2]) or math.huge
end

if call('EXISTS', P .. 'retry_queue', P .. 'lane_timers', P .. 'chores') == 0 then return { 0, false } end

local due = call('ZRANGE', P .. 'retry_queue', '-inf', NOW, 'BYSCORE', 'LIMIT', '0', BATCH)
for _, id in ipairs(due) do
  Buffer.index('retry_queue', id, false)
  local task = Task.load(id)
  if task then Life.place(task) else Life.forget_orphan(id, 'pending') end
end
for _, lane in ipairs(call('ZRANGE', P .. 'lane_timers', '-inf', NOW, 'BYSCORE', 'LIMIT', '0', '100')) do
  Limits.stir(lane)
end

budget = 250
Limits.admit()
has_chores = true
settle()
Buffer.flush()

local next_at = math.min(first_score('retry_queue'), first_score('lane_timers'))
if call('EXISTS', P .. 'chores') == 1 then next_at = now end
return { #due, next_at < math.huge and math.max(0, next_at - now) }
