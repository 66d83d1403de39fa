#!lua flags=allow-oom
-- Notes the next tasks that had finished before history was turned on. Answers whether more remain.

local BATCH = 500

local after = call('HGET', P .. 'archive', 'backfill')
if not after then return false end

local found = call('ZRANGE', P .. 'created', '(' .. after, '+inf', 'BYSCORE', 'LIMIT', '0', int(BATCH), 'WITHSCORES')
for i = 1, #found, 2 do
  local task = Task.load_some(found[i], { 'status', 'created_at' })
  if task and Task.has_ended(task.status) then Archive.note(task) end
end
if #found < 2 * BATCH then
  call('HDEL', P .. 'archive', 'backfill')
  return false
end
call('HSET', P .. 'archive', 'backfill', int(found[#found]))
return true
