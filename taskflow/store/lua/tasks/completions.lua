-- The commonest end of an attempt, done for many tasks at once: it completes, and nothing follows from it.
--
-- The claim has the whole task before it, and tells the worker the version of such a one. Whatever could
-- make more follow from a running task's end raises its version. So little is read here, and a task
-- that has changed goes the long way, through attempts.lua.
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

local function stamp_of(lot, n) return string.sub(lot.stamps, 16 * n - 15, 16 * n) end

-- The tasks' keys; and the places of those that have changed, as a set, if there are any.
local function check(ids, token, version)
  local hash_of, hashes, changed = Key.task, {}, nil
  for n = 1, #ids do
    hashes[n] = hash_of(ids[n])
    local stored = try('HMGET', hashes[n], 'status', 'token', 'version')
    if stored[1] ~= 'running' or stored[2] ~= token or stored[3] ~= version then
      changed = changed or {}
      changed[n] = true
    end
  end
  return hashes, changed
end

-- Gives the lot that is left, and its results.
local function report_singly(changed, lot, blobs, skip)
  local ids, runs, waits, stamps, results = {}, {}, {}, {}, {}
  for n, id in ipairs(lot.ids) do
    if changed[n] then
      Attempt.report(id, lot.token, 'completed', lot.runs[n], nil, blobs[skip + n])
    else
      local to = #ids + 1
      ids[to], runs[to], waits[to], results[to] = id, lot.runs[n], lot.waits[n], blobs[skip + n]
      stamps[to] = stamp_of(lot, n)
    end
  end
  return {
    token = lot.token, name = lot.name, version = lot.version, ids = ids, stamps = table.concat(stamps), runs = runs,
    waits = waits,
  }, results
end

-- `lot` has a `token`, a `name` and a `version`; `ids`, and their `stamps` joined together; and `runs` and
-- `waits` as for `Stats.attempts`. Its results are in `blobs`, after the first `skip`.
function Completions.record(lot, blobs, skip)
  local ids, runs, now = lot.ids, lot.runs, ctx.now_text
  local hashes, changed = check(ids, lot.token, lot.version)
  if changed then
    local rest, results = report_singly(changed, lot, blobs, skip)
    return results[1] and Completions.record(rest, results, 0)
  end

  local version = successors[lot.version]
  for n = 1, #ids do
    call('HSET', hashes[n], 'status', 'completed', 'version', version, 'finished_at', now, 'result', blobs[skip + n],
      'execution', int(runs[n]))
  end
  for n = 1, ctx.archiving and #ids or 0 do
    Archive.note({ id = ids[n], created_at = stamp_of(lot, n) })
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
