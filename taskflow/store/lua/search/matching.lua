-- Whether a task meets a filter, by its hash. `stored_filter` in candidates.py writes the filter.
--
-- Keys, `meta` and text are compared with what is stored, so whoever shows a match must confirm it
-- against what is left once it is masked.
local C = require('constants')
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local Queue = require('tasks.queues')
local read = require('base.commands').read_if_hash
local call = redis.call

local Matching = {}

local FIELDS = {
  'status', 'name', 'type', 'queue', 'priority', 'created_at', 'finished_at', 'meta', 'key', 'fair_key', 'parent',
  'group', 'wait', 'needs', 'limit',
}
local EQUAL = { 'status', 'name', 'queue', 'priority', 'key', 'fair_key', 'parent', 'group' }

local function contains(haystack, needle) return string.find(haystack or '', needle, 1, true) end

local function is_within(time, since, upto)
  if not (since or upto) then return true end
  time = tonumber(time)
  return time and time >= (since or time) and time <= (upto or time)
end

-- As `waiting_for` in records.py.
local function waiting_for(task)
  if C.INDEX_STATES[task.wait or ''] then return task.wait end
  return Queue.is_paused(task.queue) == 1 and 'resume' or contains(task.needs, C.BATCHES) and 'batch' or 'worker'
end

-- As `Limits.lane_of`. A task that has ended counts against none.
local function limit_of(task)
  return (task.status == 'pending' or task.status == 'running') and (task.limit or task.name)
end

-- The id of the task that was created at this time.
function Matching.id_at(stamp) return call('ZRANGE', Key.created, stamp, stamp, 'BYSCORE')[1] end

-- The fields that filters read, if the task matches; and the bytes that were searched for text.
function Matching.check(id, filter)
  local task = read(Key.task(id), FIELDS)
  if not task.status then return nil, 0 end
  task.queue, task.priority = task.queue or C.DEFAULT_QUEUE, task.priority or C.DEFAULT_PRIORITY
  for _, field in ipairs(EQUAL) do
    if filter[field] and task[field] ~= filter[field] then return nil, 0 end
  end
  if not is_within(task.created_at, filter.since, filter['until'])
    or not is_within(task.finished_at, filter.finished_since, filter.finished_until)
    or (filter.waiting_for and not (task.status == filter.waits_while and filter.waiting_for[waiting_for(task)]))
    or (filter.limited_by and limit_of(task) ~= filter.limited_by)
    or (filter.type and task.name ~= filter.type and task.type ~= filter.type
      and string.sub(task.name or '', 1, #filter.type + 1) ~= filter.type .. '.') then
    return nil, 0
  end
  for _, pair in ipairs(filter.meta) do
    if not contains(task.meta, pair) then return nil, 0 end
  end
  if not filter.texts then return task, 0 end

  local content = string.lower(id .. '\n' .. (task.name or '') .. '\n' .. (task.meta or '') .. '\n'
    .. (Payloads.read(Key.task(id)) or '') .. '\n' .. (call('HGET', Key.task(id), 'error') or ''))
  for _, text in ipairs(filter.texts) do
    if contains(content, text) then return task, #content end
  end
  return nil, #content
end

return Matching
