#!lua flags=no-writes
-- Walks an index from the cursor down, for a bounded stretch.
-- Answers {matching tasks, the next cursor or false, how many were looked at}.

local MOST_TASKS, MOST_BYTES, PREVIEW_BYTES = 500, 1024 * 1024, 4096
local FILTER_FIELDS = { 'status', 'name', 'type', 'queue', 'priority', 'created_at', 'meta' }
local SUMMARY_FIELDS = {
  'status', 'name', 'type', 'queue', 'priority', 'wait', 'note', 'retries', 'max_retries', 'run_at',
  'created_at', 'started_at', 'finished_at', 'updated_at', 'token', 'progress', 'error', 'group', 'meta',
  'workflow', 'version',
}

local text = args.text and string.lower(args.text)
local bytes = 0

local function contains(haystack, needle) return string.find(haystack or '', needle, 1, true) end

local function mentions_text(id, key, task)
  local values = call('HMGET', key, 'payload', 'error')
  local content = string.lower((values[1] or '') .. '\n' .. (values[2] or ''))
  bytes = bytes + #content
  if contains(string.lower(id .. '\n' .. task.name), text) then return true end
  if not contains(content, text) then return false end
  -- A search must not confirm a guess at what is shown masked.
  content = string.gsub(content, '"headers":%b{}', '')
  return contains((string.gsub(content, '://[^/"@]*@', '://')), text)
end

local function matches(id, key)
  local task = read(key, FILTER_FIELDS)
  if not task.status or (args.status and task.status ~= args.status) then return false end
  if args.queue and (task.queue or 'default') ~= args.queue then return false end
  if args.priority and (task.priority or 'medium') ~= args.priority then return false end
  if args.since and tonumber(task.created_at) < args.since then return false end
  if args.before and tonumber(task.created_at) > args.before then return false end
  if args.type and task.name ~= args.type and task.type ~= args.type
    and string.sub(task.name, 1, #args.type + 1) ~= args.type .. '.' then
    return false
  end
  for _, pair in ipairs(args.meta) do
    if not contains(task.meta, pair) then return false end
  end
  return not text or mentions_text(id, key, task)
end

local function row(id, key)
  local fields, task = {}, read(key, SUMMARY_FIELDS)
  task.payload = call('HSTRLEN', key, 'payload') <= PREVIEW_BYTES and call('HGET', key, 'payload')
  for name, value in pairs(task) do
    if value then
      fields[#fields + 1] = name
      fields[#fields + 1] = value
    end
  end
  return { id, fields, task.status == 'pending' and is_paused(task.queue) }
end

-- A whole id is found however old it is.
local exact = args.text and P .. 'task:' .. args.text
if exact and not args.cursor and matches(args.text, exact) then return { { row(args.text, exact) }, false, 1 } end

local index, highest, lowest = 'created', Paging.below(args.cursor), args.since and int(args.since) or '-inf'
if args.status == 'failed' then
  index = args.group and 'dlq:group:' .. args.group or 'dlq'
else
  if args.status == 'running' then index = 'running' end
  if args.before and (not args.cursor or args.before < tonumber(args.cursor)) then highest = int(args.before) end
end
if args.status and (tonumber(call('HGET', P .. 'metrics', args.status)) or 0) == 0 then return { {}, false, 0 } end

local rows, looked_at, cursor = {}, 0, false
while true do
  local found = call('ZRANGE', P .. index, highest, lowest, 'BYSCORE', 'REV', 'LIMIT', '0', '250', 'WITHSCORES')
  if #found == 0 then return { rows, false, looked_at } end
  for i = 1, #found, 2 do
    if #rows == args.limit or looked_at == MOST_TASKS or bytes > MOST_BYTES then
      return { rows, int(cursor), looked_at }
    end
    local key = P .. 'task:' .. found[i]
    if matches(found[i], key) then rows[#rows + 1] = row(found[i], key) end
    looked_at, cursor = looked_at + 1, found[i + 1]
  end
  highest = Paging.below(int(cursor))
end
