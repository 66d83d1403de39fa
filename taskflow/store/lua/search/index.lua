-- What the search index is told of tasks. It knows a task by its stamp, which is its `created_at`.
--
-- A call only appends lines to `index:log`. Once the log is long, or before a search, `blocks.lua`
-- folds it into the index, so a block is written once for hundreds of tasks.
--
--   + STAMPS TERMS   new tasks          = STAMPS STATE[TIME]   tasks in a new state, and when they ended
--   ~ STAMP TERMS    new terms
local C = require('constants')
local Key = require('base.keys')
local ctx = require('base.context')
local read = require('base.commands').read
local call = redis.call

local Index = {}

local FOLDED_AT_BYTES = 8192
local TERM_FIELDS = {
  'name', 'type', 'queue', 'priority', 'limit', 'key', 'fair_key', 'parent', 'needs', 'meta', 'created_at',
}

local digests, digest_count = {}, 0
local additions, changes, last_fields, last_terms, last_state = {}, {}, nil, nil, nil
local function reset() additions, changes, last_fields, last_terms, last_state = {}, {}, nil, nil, nil end
ctx.on_start(function()
  if additions[1] or changes[1] then reset() end
end)

-- A term such as `queue=mail` is stored as a digest, so no key or `meta` value is. A term that
-- is not a `value`, which any task may have its own of, is marked for postings.lua to keep exactly.
function Index.digest(term, is_value)
  if not digests[term] then
    if digest_count == 1000 then digests, digest_count = {}, 0 end
    local hex = redis.sha1hex(term)
    digests[term], digest_count = is_value and string.sub(hex, 1, 11) or string.sub(hex, 1, 10) .. '!', digest_count + 1
  end
  return digests[term]
end

-- `_terms_of` in index.py asks for the same terms.
local function terms_of(task)
  local digest = Index.digest
  local name = task.name or ''
  local terms = digest('name=' .. name) .. digest('queue=' .. (task.queue or C.DEFAULT_QUEUE))
  if task.type and task.type ~= name then terms = terms .. digest('type=' .. task.type) end
  for dot in string.gmatch(name, '()%.') do
    local family = string.sub(name, 1, dot - 1)
    if family ~= task.type then terms = terms .. digest('type=' .. family) end
  end
  if task.priority then terms = terms .. digest('priority=' .. task.priority) end
  if task.limit then terms = terms .. digest('limit=' .. task.limit) .. digest('shares') end
  if task.key then terms = terms .. digest('key=' .. task.key, true) end
  if task.fair_key then terms = terms .. digest('fair_key=' .. task.fair_key, true) end
  if task.parent then terms = terms .. digest('parent=' .. task.parent, true) end
  if task.needs and string.find(task.needs, C.BATCHES, 1, true) then terms = terms .. digest('batch') end
  if not task.meta then return terms end
  local _, meta = pcall(cjson.decode, task.meta)
  for key, value in pairs(type(meta) == 'table' and meta or {}) do
    if type(value) == 'string' then terms = terms .. digest('meta.' .. key .. '=' .. value, true) end
  end
  return terms
end

-- A damaged task may have any stamp, or none.
local function padded(stamp)
  return stamp and #stamp == 16 and stamp or string.sub(string.rep('0', 16) .. (stamp or ''), -16)
end

-- `fields` is a new task, or a template that many share. The task begins as ready.
function Index.add(stamp, fields)
  local terms = fields == last_fields and last_terms or terms_of(fields)
  if terms ~= last_terms then
    additions[#additions + 1] = last_terms and ' ' .. last_terms .. '\n+ ' or '+ '
  end
  additions[#additions + 1], last_fields, last_terms = padded(stamp), fields, terms
end

local function end_line()
  if last_state then changes[#changes + 1], last_state = ' ' .. last_state .. '\n', nil end
end

-- `state` is what a pending task waits for, how a task ended, or `deleted`. A running task stays
-- `ready`, so a claim writes nothing.
function Index.mark(stamp, state, ended_at) Index.mark_all(padded(stamp), state, ended_at) end

-- `stamps` are joined together, and have 16 digits each.
function Index.mark_all(stamps, state, ended_at)
  state = C.INDEX_STATES[state] or C.INDEX_STATES.ready
  if ended_at then state = state .. ended_at end
  if state ~= last_state then
    end_line()
    changes[#changes + 1], last_state = '= ', state
  end
  changes[#changes + 1] = stamps
end

-- For a task whose options have changed.
function Index.renew(task)
  local fields = read(task.hash, TERM_FIELDS)
  end_line()
  changes[#changes + 1] = '~ ' .. padded(fields.created_at) .. ' ' .. terms_of(fields) .. '\n'
end

-- A damaged index must not fail a script that has tasks in hand. `taskflow doctor` finds what it lacks.
local function fold()
  local log = call('GETDEL', Key.index_log)
  if log and not pcall(require('search.blocks').fold, log) then
    redis.log(redis.LOG_WARNING, 'the search index is damaged; run taskflow doctor --repair')
  end
end

function Index.flush()
  if not (additions[1] or changes[1]) then return end
  end_line()
  local lines = (last_terms and table.concat(additions) .. ' ' .. last_terms .. '\n' or '') .. table.concat(changes)
  reset()
  if call('APPEND', Key.index_log, lines) >= FOLDED_AT_BYTES then fold() end
end

-- Leaves nothing in the log.
function Index.settle()
  Index.flush()
  fold()
end

return Index
