-- The commonest end of an attempt, done for many tasks at once: it completes, and nothing follows from it.
--
-- The claim has the whole task before it, and tells the worker the version of such a one. Whatever could
-- make more follow from a running task's end raises its version. So little is read here, and a lot in
-- which some task has changed goes the long way, through attempts.lua.
local Archive = require('server.archive')
local Attempt = require('tasks.attempts')
local Buffer = require('base.buffers')
local Index = require('search.index')
local Key = require('base.keys')
local Stats = require('server.stats')
local ctx = require('base.context')
local int = require('base.text').int
local successors = require('base.text').successors
local call, try = redis.call, redis.pcall

local Completions = {}

function Completions.can_end(task)
  return not (task.workflow or task.unique or task.callback_url or task.blockers or task.needed_by or task.has_children)
end

-- Their keys, unless one of the tasks has changed.
local function unchanged(ids, token, version)
  local hash_of, hashes = Key.task, {}
  for n = 1, #ids do
    hashes[n] = hash_of(ids[n])
    local stored = try('HMGET', hashes[n], 'status', 'token', 'version')
    if stored[1] ~= 'running' or stored[2] ~= token or stored[3] ~= version then return nil end
  end
  return hashes
end

-- `lot` has a `token`, a `name` and a `version`; `ids`, and their `stamps` joined together; and `runs` and
-- `waits` as for `Stats.attempts`. Its results are in `blobs`, after the first `skip`.
function Completions.record(lot, blobs, skip)
  local ids, runs, now = lot.ids, lot.runs, ctx.now_text
  local hashes = unchanged(ids, lot.token, lot.version)
  if not hashes then
    for n, id in ipairs(ids) do Attempt.report(id, lot.token, 'completed', runs[n], nil, blobs[skip + n]) end
    return
  end

  local version = successors[lot.version]
  for n = 1, #ids do
    call('HSET', hashes[n], 'status', 'completed', 'version', version, 'finished_at', now, 'result', blobs[skip + n],
      'execution', int(runs[n]))
  end
  for n = 1, ctx.archiving and #ids or 0 do
    Archive.note({ id = ids[n], created_at = string.sub(lot.stamps, 16 * n - 15, 16 * n) })
  end
  Buffer.index_all(Key.running, ids, false)
  Buffer.index_all(Key.finished, ids, now)
  Buffer.shift(Key.metrics, 'running', 'completed', #ids)
  Index.mark_all(lot.stamps, 'completed', now)
  Stats.emit_all('completed', 'completed', lot.name, ids)
  Stats.total('completed', #ids)
  Stats.attempts(lot.name, 'completed', runs, lot.waits)
  Attempt.return_tickets(lot.token, ids)
end

return Completions
