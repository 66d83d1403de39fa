-- What PostgreSQL has yet to hear of. With history off, none of this writes anything.
--
-- `archive:changed` holds `id:created_at` for each task that has finished, left the dead-letter
-- queue or been deleted since it was last copied. The archiver copies whatever is then true, so an
-- entry whose task is gone means a deletion: that is why retention must leave such tasks alone.

local Archive = {}
local archiving = meta[4] == '1'

-- However long PostgreSQL is away, refused requests must not be able to fill Redis.
local MOST_AUDIT_RECORDS_HELD = 500000

function Archive.note(task)
  if archiving then Buffer.index('archive:changed', task.id .. ':' .. task.created_at, stamp()) end
end

-- While history is first turned on, older tasks are still being looked through.
function Archive.is_starting() return archiving and call('HEXISTS', P .. 'archive', 'backfill') == 1 end

function Archive.awaits(task)
  return archiving and call('ZSCORE', P .. 'archive:changed', task.id .. ':' .. task.created_at)
end

-- Caps the audit stream at `most` records, sparing those that are not archived yet.
function Archive.trim_audit(most)
  local key = P .. 'audit'
  local length = call('XLEN', key)
  local excess = math.min(length - most, 500)
  if excess > 0 and archiving and length <= most + MOST_AUDIT_RECORDS_HELD then
    local archived_upto = call('HGET', P .. 'archive', 'audit') or '0-0'
    excess = #call('XRANGE', key, '-', archived_upto, 'COUNT', int(excess))
  end
  if excess > 0 then call('XTRIM', key, 'MAXLEN', int(length - excess)) end
end
