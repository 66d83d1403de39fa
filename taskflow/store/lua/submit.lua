#!lua
-- Stores one chunk of tasks, or commits a stage. A full Redis refuses it whole.
-- Answers {the first answer to this idempotency key, or false; the tasks that were repeats}.

local earlier = Intake.earlier_answer()
if earlier then return { earlier, {} } end
if args.fence and not Task.holds_token(Task.load(args.fence.id), args.fence.token) then
  refuse('revoked', 'this attempt of ' .. args.fence.id .. ' was revoked, and may not submit tasks')
end

local stage = args.stage and P .. args.stage
if not stage then
  Intake.check(args.chunk)
elseif call('EXISTS', stage .. ':committed') == 1 then
  return { false, {} }
elseif call('LLEN', stage) ~= args.length then
  refuse('unavailable', 'the store lost part of this submission; nothing was queued')
end

local first_id = args.chunk and args.chunk.ids[1]
local is_resend = args.workflow and first_id and call('EXISTS', P .. 'task:' .. first_id) == 1
if args.workflow and not is_resend then
  local created_at = stamp()
  call('ZADD', P .. 'workflows', created_at, args.workflow.id)
  call('HSET', P .. 'workflow:' .. args.workflow.id, 'created_at', created_at, 'stored', int(args.workflow.size))
end

local repeats, rows = {}, {}
if stage then
  call('PERSIST', stage)
  call('SET', stage .. ':committed', '1', 'EX', '3600')
  call('RPUSH', P .. 'chores', cjson.encode({ kind = 'unpack', items = args.stage }))
else
  Intake.admit(args.chunk, blob, repeats)
  for _, row in pairs(repeats) do rows[#rows + 1] = row end
end

if args.idempotency then
  local key = P .. 'idempotency:' .. args.idempotency.key
  local answer = string.gsub(args.answer, '%S+', function(id)
    return repeats[id] and string.match(repeats[id], ' (%S+) ')
  end)
  call('HSET', key, 'request', args.idempotency.request, 'answer', answer)
  call('EXPIRE', key, '86400')
end
return { false, rows }
