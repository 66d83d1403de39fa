#!lua flags=no-writes
-- Looks at `candidates`, each an id or a stamp, until `limit` of them meet `filter` or it has done enough.
-- Answers {the matches, how many candidates it looked at}. A match is {its place among the candidates, its
-- id, its stamp}, and with `shown` also {its fields, whether its queue is paused}.
local Key = require('base.keys')
local Matching = require('search.matching')
local Payloads = require('tasks.payloads')
local Queue = require('tasks.queues')
local int = require('base.text').int
local read = require('base.commands').read
local call = redis.call
local args = ...

local MOST_BYTES, PREVIEW_BYTES, SMALL_RESULT_BYTES = 1024 * 1024, 4096, 16 * 1024
local SUMMARY_FIELDS = {
  'status', 'name', 'type', 'queue', 'priority', 'wait', 'note', 'retries', 'max_retries', 'run_at',
  'created_at', 'started_at', 'finished_at', 'updated_at', 'token', 'progress', 'error', 'group', 'meta',
  'workflow', 'version', 'callback_url', 'redact', 'former_secrets', 'needs', 'parent', 'began_at',
}

local bytes = 0

-- The payload and the result say what to mask. Large ones are read only if something else is shown.
local function shown(key)
  local fields, task = {}, read(key, SUMMARY_FIELDS)
  local handler_spoke = task.error or task.note or string.find(task.progress or '', '"note"', 1, true)
  local needs_mask = handler_spoke or args.filter.texts or args.filter.key or args.filter.fair_key
  if needs_mask or task.meta or call('HSTRLEN', key, 'payload') <= PREVIEW_BYTES then
    task.payload = Payloads.read(key)
  end
  if task.status == 'completed' and (needs_mask or call('HSTRLEN', key, 'result') <= SMALL_RESULT_BYTES) then
    task.result = call('HGET', key, 'result')
  end
  task.catalog_redact = call('HGET', Key.catalog_redact, task.name or '')
  bytes = bytes + #(task.payload or '') + #(task.result or '')
  for name, value in pairs(task) do
    if value then
      fields[#fields + 1] = name
      fields[#fields + 1] = value
    end
  end
  return fields, task.status == 'pending' and Queue.is_paused(task.queue)
end

local rows = {}
for n, candidate in ipairs(args.candidates) do
  if #rows == args.limit or bytes > MOST_BYTES then return { rows, n - 1 } end
  local id = candidate
  if type(candidate) == 'number' then id = Matching.id_at(int(candidate)) end
  local task, searched = Matching.check(id or '', args.filter)
  bytes = bytes + searched
  if task then
    local row = { n, id, tonumber(task.created_at) or 0 }
    if args.shown then row[4], row[5] = shown(Key.task(id)) end
    rows[#rows + 1] = row
  end
end
return { rows, #args.candidates }
