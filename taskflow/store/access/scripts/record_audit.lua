#!lua flags=allow-oom
-- Appends to the audit log.
--
-- Anyone can cause a refusal, so refusals are rationed, and kept where they cannot push an action
-- out: in a stream of their own. Only while history is on and keeping up do they join the actions,
-- whose stream is the one that is archived and then drops nothing that is not.
local Audit = require('server.audit')
local C = require('constants')
local Key = require('base.keys')
local ctx = require('base.context')
local int = require('base.text').int
local read = require('base.commands').read
local call = redis.call
local args = ...

local MOST_REFUSALS, REFUSALS_PER_MINUTE = 5000, 60

-- Each key has its own ration. Callers without one share theirs.
local function is_within_ration(record)
  local key, minute = Key.audit_ration(record.key_id or record.actor), int(math.floor(ctx.now / 6e7))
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
    Audit.append(Key.audit, record)
  elseif is_within_ration(record) then
    if ctx.archiving and call('XLEN', Key.audit) <= C.MAX_AUDIT_ACTIONS + MOST_REFUSALS then
      Audit.append(Key.audit, record)
    else
      Audit.append(Key.audit_refusals, record)
    end
  end
end
call('XTRIM', Key.audit_refusals, 'MAXLEN', int(MOST_REFUSALS))
Audit.trim()
