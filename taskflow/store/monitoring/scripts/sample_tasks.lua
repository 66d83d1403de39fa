#!lua flags=no-writes
-- Answers {id, name, status, timeout, run time, payload size, payload digest or false} for each of the
-- newest tasks from `args.skip` on. Large payloads are measured and not read.
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local int = require('base.text').int
local read = require('base.commands').read
local call = redis.call
local args = ...

local MOST_DIGESTED_BYTES = 8192
local FIELDS = { 'name', 'status', 'timeout', 'execution', 'meta' }

local rows = {}
for _, id in ipairs(call('ZRANGE', Key.created, int(args.skip), int(args.skip + args.count - 1), 'REV')) do
  local key = Key.task(id)
  local task, size = read(key, FIELDS), call('HSTRLEN', key, 'payload')
  -- A schedule repeats its payload on purpose.
  local scheduled = task.meta and string.find(task.meta, '"schedule":', 1, true)
  local payload = size <= MOST_DIGESTED_BYTES and Payloads.read(key)
  if task.name then
    local digest = payload and not scheduled and redis.sha1hex(payload)
    rows[#rows + 1] = { id, task.name, task.status, task.timeout, task.execution, payload and #payload or size, digest }
  end
end
return rows
