-- What PostgreSQL has yet to hear of. With history off, none of this writes anything.
--
-- `archive:changed` holds `id:created_at` for each task that has finished, left the dead-letter
-- queue or been deleted since it was last copied. The archiver copies whatever is then true, so an
-- entry whose task is gone means a deletion: that is why retention must leave such tasks alone.
local Buffer = require('base.buffers')
local Key = require('base.keys')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Archive = {}

-- However long PostgreSQL is away, the audit log must not be able to fill Redis.
local MOST_TIMES_THE_CAP = 11

function Archive.note(task)
  if ctx.archiving then Buffer.index(Key.archive_changes, task.id .. ':' .. task.created_at, ctx.stamp()) end
end

-- While history is first turned on, older tasks are still being looked through.
function Archive.is_starting() return ctx.archiving and call('HEXISTS', Key.archive, 'backfill') == 1 end

function Archive.awaits(task)
  return ctx.archiving and call('ZSCORE', Key.archive_changes, task.id .. ':' .. task.created_at)
end

-- Caps an audit stream at `most` records, sparing those that are not archived yet.
function Archive.trim_audit(key, most)
  local length = call('XLEN', key)
  local excess = math.min(length - most, 500)
  if excess > 0 and ctx.archiving and length <= most * MOST_TIMES_THE_CAP then
    local archived_upto = call('HGET', Key.archive, 'audit') or '0-0'
    excess = #call('XRANGE', key, '-', archived_upto, 'COUNT', int(excess))
  end
  if excess > 0 then call('XTRIM', key, 'MAXLEN', int(length - excess)) end
end

return Archive
