#!lua flags=allow-oom
-- Appends to the audit log.
--
-- Anyone can cause a refusal, so refusals are rationed, and kept where they cannot push an action
-- out: in a stream of their own. Only while history is on and keeping up do they join the actions,
-- whose stream is the one that is archived and then drops nothing that is not.

local MOST_ACTIONS, MOST_REFUSALS, REFUSALS_PER_MINUTE = 50000, 5000, 60

-- Ids are unique and rising across both streams, so that a reader can merge them.
local last = tonumber(call('HGET', META, 'audited_at')) or 0
local function append(stream, record)
  last = math.max(now, last + 1)
  local id = int(math.floor(last / 1000)) .. '-' .. int(last % 1000)
  call('XADD', P .. stream, id, 'record', cjson.encode(record))
end

-- Each key has its own ration. Callers without one share theirs.
local function is_within_ration(record)
  local key, minute = P .. 'audit:ration:' .. (record.key_id or record.actor), int(math.floor(now / 6e7))
  local ration = read(key, { 'minute', 'used', 'unrecorded' })
  local used = ration.minute == minute and tonumber(ration.used) or 0
  if used >= REFUSALS_PER_MINUTE then
    call('HINCRBY', key, 'unrecorded', '1')
    return false
  end
  if ration.unrecorded ~= '0' then record.unrecorded = tonumber(ration.unrecorded) end
  call('HSET', key, 'minute', minute, 'used', int(used + 1), 'unrecorded', '0')
  call('EXPIRE', key, int(30 * 86400))
  return true
end

for _, record in ipairs(args.records) do
  if record.outcome ~= 'refused' then
    append('audit', record)
  elseif is_within_ration(record) then
    if archiving and call('XLEN', P .. 'audit') <= MOST_ACTIONS + MOST_REFUSALS then
      append('audit', record)
    else
      append('audit:refusals', record)
    end
  end
end
call('HSET', META, 'audited_at', int(last))
call('XTRIM', P .. 'audit:refusals', 'MAXLEN', int(MOST_REFUSALS))
Archive.trim_audit(MOST_ACTIONS)
