#!lua flags=no-writes
-- Answers {the oldest changes, the next audit records, whether there are more of either}.
-- A change is {entry, its stamp}, and for a task that is here and has ended also {its fields,
-- some of its dependencies, its log lines}.
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local Upstream = require('tasks.upstream')
local int = require('base.text').int
local read = require('base.commands').read
local split = require('base.text').split
local call = redis.call

local MOST_TASKS, MOST_RECORDS, MOST_STEPS, MOST_BYTES = 250, 500, 100, 2 * 1024 * 1024

local bytes = 0
local function weighed(values)
  -- A small value costs more than its length.
  for i = 1, #values do bytes = bytes + #values[i] + 32 end
  return values
end

local changes = {}
local found = call('ZRANGE', Key.archive_changes, '0', int(MOST_TASKS - 1), 'WITHSCORES')
for i = 1, #found, 2 do
  if bytes > MOST_BYTES then break end
  local id, created_at = split(found[i])
  local key = Key.task(id)
  local task, change = read(key, { 'created_at', 'status', 'name', 'blockers' }), { found[i], int(found[i + 1]) }
  if task.created_at == created_at and task.status ~= 'pending' and task.status ~= 'running' then
    change[3] = weighed(Payloads.read_with_task(key))
    table.insert(change[3], 'catalog_redact')
    table.insert(change[3], call('HGET', Key.catalog_redact, task.name or '') or '')
    change[4] = task.blockers and weighed(Upstream.sample(id)) or {}
    change[5] = weighed(call('LRANGE', Key.logs(id), '0', '-1'))
  end
  changes[#changes + 1] = change
end

-- Both streams share one cursor, so neither is read beyond where the other had to stop.
local after, upto = '(' .. (call('HGET', Key.archive, 'audit') or '0-0'), '+'
local function read_stream(key, most)
  local entries = call('XRANGE', key, after, upto, 'COUNT', int(most))
  if entries[most] then upto = entries[most][1] end
  return entries
end
read_stream(Key.audit, MOST_RECORDS)
local steps = read_stream(Key.audit_tasks, MOST_STEPS)
local records = read_stream(Key.audit, MOST_RECORDS)
for _, entry in ipairs(steps) do records[#records + 1] = entry end
return { changes, records, #found == 2 * MOST_TASKS or 2 * #changes < #found or upto ~= '+' }
