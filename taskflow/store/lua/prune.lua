#!lua flags=allow-oom
-- Deletes the oldest finished tasks that are past retention. Answers {how many, whether more remain}.

local BATCH = 500

if Archive.is_starting() then return { 0, false } end

local retention = read(META, { 'retention_seconds', 'retention_max' })
local key = P .. 'finished'
local expired = call('ZCOUNT', key, '-inf', int(now - (retention.retention_seconds or 86400) * 1e6))
local excess = math.max(expired, call('ZCARD', key) - (retention.retention_max or 1000000))
if excess == 0 then return { 0, false } end

local ids = call('ZRANGE', key, '0', int(math.min(excess, BATCH) - 1))
local pruned = #ids
for _, id in ipairs(ids) do
  local task = Task.load_some(id, { 'status', 'workflow', 'created_at' })
  if not task then
    Life.forget_orphan(id, 'completed')
    Buffer.index('finished', id, false)
  elseif Archive.awaits(task) then
    pruned = pruned - 1
  else
    Life.delete(task, true)
  end
end
return { pruned, excess > BATCH and pruned > 0 }
