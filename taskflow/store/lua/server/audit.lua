-- Appending to the audit log, which is three streams, so that neither of the others can push an action
-- out: `audit`, `audit:refusals`, and `audit:tasks`, the tasks that each step of an operation changed.
local Archive = require('server.archive')
local C = require('constants')
local Key = require('base.keys')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Audit = {}

local MOST_STEPS = 5000

-- Ids are unique and rising across the streams, so that a reader can merge them.
function Audit.append(stream, record)
  local at = math.max(ctx.now, (call('HGET', Key.meta, 'audited_at') or 0) + 1)
  call('XADD', stream, int(math.floor(at / 1000)) .. '-' .. int(at % 1000), 'record', cjson.encode(record))
  call('HSET', Key.meta, 'audited_at', int(at))
  call('SADD', Key.audit_actions, record.action)
end

function Audit.trim() Archive.trim_audit(Key.audit, C.MAX_AUDIT_ACTIONS) end

function Audit.append_step(record)
  Audit.append(Key.audit_tasks, record)
  Archive.trim_audit(Key.audit_tasks, MOST_STEPS)
end

return Audit
