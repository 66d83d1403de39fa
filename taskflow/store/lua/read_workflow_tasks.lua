#!lua flags=no-writes
-- Answers {the next stretch of a workflow's tasks, the next offset or false}.

local BATCH, MOST_EDGES = 500, 10000

local ids = call('LRANGE', P .. 'workflow:' .. args.id .. ':tasks', int(args.offset), int(args.offset + BATCH - 1))
local rows, edges = {}, 0
for n, id in ipairs(ids) do
  local task = read(P .. 'task:' .. id, { 'workflow', 'label', 'name', 'status', 'wait', 'queue' })
  if task.workflow == args.id then
    local parents = call('HKEYS', P .. 'upstream:' .. id)
    rows[#rows + 1] = { task.label, id, task.name, task.status, task.wait, is_paused(task.queue), parents }
    edges = edges + #parents
    if edges >= MOST_EDGES then return { rows, args.offset + n } end
  end
end
return { rows, #ids == BATCH and args.offset + BATCH }
