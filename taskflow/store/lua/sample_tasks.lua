#!lua flags=no-writes
-- Answers {id, name, status, timeout, run time, payload size, payload digest or false} for each of the
-- newest tasks from `args.skip` on. Large payloads are measured and not read.

local MOST_DIGESTED_BYTES = 8192
local FIELDS = { 'name', 'status', 'timeout', 'execution', 'meta' }

local rows = {}
for _, id in ipairs(call('ZRANGE', P .. 'created', int(args.skip), int(args.skip + args.count - 1), 'REV')) do
  local key = P .. 'task:' .. id
  local task, size = read(key, FIELDS), call('HSTRLEN', key, 'payload')
  -- A schedule repeats its payload on purpose.
  local scheduled = task.meta and string.find(task.meta, '"schedule":', 1, true)
  local payload = size <= MOST_DIGESTED_BYTES and not scheduled and call('HGET', key, 'payload')
  if task.name then
    rows[#rows + 1] = { id, task.name, task.status, task.timeout, task.execution, size, payload and redis.sha1hex(payload) }
  end
end
return rows
