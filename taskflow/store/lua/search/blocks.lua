-- The search index: the tasks in the order of their stamps, in blocks of at most 256.
--
-- `index:blocks` has each block's bound. A block holds the tasks from its bound up to the next one's,
-- and gives each a slot, which fits a byte. `index:BOUND` is a hash:
--
--   stamps   16 digits for each slot        states   a letter for each slot
--   highest  the greatest of the stamps     ends     8 bytes for each slot, once a task has ended
--   span     the earliest and the latest end that it has had
--
-- Its other fields say which slots have each term; see postings.lua.
local C = require('constants')
local Key = require('base.keys')
local Postings = require('search.postings')
local group_of = require('base.group_of')
local int = require('base.text').int
local call = redis.call
local byte, char, find, rep, sub = string.byte, string.char, string.find, string.rep, string.sub

local Blocks = {}

-- The slots above FILLED are for tasks whose terms change, and for a clock that is set back.
local SLOTS, FILLED, MOST_REPACKS = 256, 240, 8
local READY, DELETED, NEVER = C.INDEX_STATES.ready, C.INDEX_STATES.deleted, rep('\0', 8)

local loaded, current

local function remember(bound, stamps, states, ends, highest, span)
  local first_end, last_end = string.match(span or '', '(%d+) (%d+)')
  loaded[bound] = {
    bound = bound, lowest = tonumber(bound), highest = tonumber(highest or bound), stamps = stamps or '',
    states = states or '', ends = ends or '', size = #(states or ''), added = {}, postings = {}, changed = {}, at = 1,
    first_end = tonumber(first_end) or math.huge, last_end = tonumber(last_end) or 0,
  }
  return loaded[bound]
end

local function load(bound)
  return loaded[bound]
    or remember(bound, unpack(call('HMGET', Key.index(bound), 'stamps', 'states', 'ends', 'highest', 'span')))
end

local function open(bound)
  call('ZADD', Key.index_blocks, bound, bound)
  return remember(bound)
end

local function at_or_below(score)
  local bound = call('ZRANGE', Key.index_blocks, score, '-inf', 'BYSCORE', 'REV', 'LIMIT', '0', '1')[1]
  return bound and load(bound)
end

local function take_added(block)
  if not block.added[1] then return end
  block.stamps = block.stamps .. table.concat(block.added)
  block.states = block.states .. rep(READY, block.size - #block.states)
  block.added, block.has_grown = {}, true
end

-- Gives whether the change has an end time.
local function note_end(block, change)
  local time = 0
  for n = #change, 2, -1 do time = time * 256 + byte(change, n) end
  if time == 0 then return false end
  block.first_end, block.last_end = math.min(block.first_end, time), math.max(block.last_end, time)
  return true
end

-- `changed` has a state, followed by an end time if there is one, for some slots.
local function take_changed(block)
  local changed = block.changed
  if not next(changed) then return end
  local old_ends = block.ends .. rep(NEVER, block.size - #block.ends / 8)
  local states, ends, done, has_ends = {}, {}, 0, false
  for first = 0, block.size - 1 do
    local change = first >= done and changed[first]
    if change then
      local count = 1
      while changed[first + count] == change do count = count + 1 end
      states[#states + 1] = sub(block.states, done + 1, first) .. rep(sub(change, 1, 1), count)
      ends[#ends + 1] = sub(old_ends, 8 * done + 1, 8 * first) .. rep(#change > 1 and sub(change, 2) or NEVER, count)
      done, has_ends = first + count, note_end(block, change) or has_ends
    end
  end
  block.states, block.changed = table.concat(states) .. sub(block.states, done + 1), {}
  if has_ends then block.ends, block.has_new_ends = table.concat(ends) .. sub(old_ends, 8 * done + 1), true end
end

local function save(block)
  take_added(block)
  take_changed(block)
  local fields = { 'states', block.states }
  if block.has_grown then
    fields = { 'states', block.states, 'stamps', block.stamps, 'highest', int(block.highest) }
    Postings.add(Key.index(block.bound), block.size, block.postings, fields)
  end
  if block.has_new_ends then
    fields[#fields + 1], fields[#fields + 2] = 'ends', block.ends
    fields[#fields + 1], fields[#fields + 2] = 'span', int(block.first_end) .. ' ' .. int(block.last_end)
  end
  call('HSET', Key.index(block.bound), unpack(fields))
  block.postings, block.has_grown, block.has_new_ends = {}, false, false
end

-- `stamps` are in order, and `highest` is the last of them.
local function append(block, stamps, highest, terms, change)
  local slots = block.postings[terms] or group_of(block.postings, terms)
  local size, count, offset = block.size, #stamps / 16, #slots + 1 - block.size
  for slot = size, size + count - 1 do slots[offset + slot] = slot end
  block.added[#block.added + 1], block.changed[size], block.size = stamps, change, size + count
  if highest > block.highest then block.highest = highest end
end

local function change_of(block, slot)
  return block.changed[slot] or sub(block.states, slot + 1, slot + 1) .. sub(block.ends, 8 * slot + 1, 8 * slot + 8)
end

-- Removes a block, and adds the tasks that it still has to `tasks`.
local function dissolve(block, tasks)
  save(block)
  local terms = Postings.by_slot(Key.index(block.bound))
  for after in string.gmatch(block.states, '()[^' .. DELETED .. ']') do
    local stamp = sub(block.stamps, 16 * after - 15, 16 * after)
    tasks[#tasks + 1] = { stamp, tonumber(stamp), terms[after - 1], change_of(block, after - 1) }
  end
  call('UNLINK', Key.index(block.bound))
  call('ZREM', Key.index_blocks, block.bound)
  loaded[block.bound], current = nil, nil
end

-- Makes neighbouring blocks anew, without their deleted tasks, and with at most `size` in each.
local function repack(blocks, size)
  local tasks, block = {}, nil
  for _, each in ipairs(blocks) do dissolve(each, tasks) end
  table.sort(tasks, function(a, b) return a[2] < b[2] end)
  for _, task in ipairs(tasks) do
    if not block or (block.size >= size and task[2] > block.highest) then block = open(task[1]) end
    append(block, unpack(task))
  end
end

local function add(stamp, terms, change)
  local number, block = tonumber(stamp), current
  if not (block and block.upto and number >= block.lowest and number < block.upto) then
    block = at_or_below(stamp) or open(stamp)
    local following = call('ZRANGE', Key.index_blocks, '(' .. stamp, '+inf', 'BYSCORE', 'LIMIT', '0', '1')[1]
    block.upto = tonumber(following) or math.huge
  end
  if block.size >= FILLED and number > block.highest then
    local upto = block.upto
    block.upto, block = number, open(stamp)
    block.upto = upto
  elseif block.size >= SLOTS then
    repack({ block }, FILLED * 2 / 3)
    return add(stamp, terms, change)
  end
  current = block
  append(block, stamp, number, terms, change)
end

local function search(stamps, stamp, from)
  local at = find(stamps, stamp, from, true)
  while at and at % 16 ~= 1 do at = find(stamps, stamp, at + 1, true) end
  return at
end

-- A task's block and slot. Tasks mostly change in order, so it looks first after the one before.
local function locate(stamp)
  local number, block = tonumber(stamp), current
  if not (block and number >= block.lowest and number <= block.highest) then block = at_or_below(stamp) end
  if not block then return nil end
  if block.added[1] then take_added(block) end
  local at = search(block.stamps, stamp, block.at) or search(block.stamps, stamp, 1)
  if not at then return nil end
  current = block
  return block, (at - 1) / 16
end

local function little_endian(number)
  local bytes = {}
  for n = 1, 8 do bytes[n], number = number % 256, math.floor(number / 256) end
  return char(unpack(bytes))
end

local Line = {}

Line['+'] = function(stamps, terms)
  local at = 1
  while at < #stamps do
    add(sub(stamps, at, at + 15), terms)
    at = at + 16
    -- As many more as fit go in with it.
    local bytes = math.min(#stamps + 1 - at, 16 * (FILLED - current.size))
    local highest = bytes > 0 and tonumber(sub(stamps, at + bytes - 16, at + bytes - 1))
    if highest and highest >= current.highest and highest < current.upto then
      append(current, sub(stamps, at, at + bytes - 1), highest, terms)
      at = at + bytes
    end
  end
end

-- How many of the stamps from `at` on are those of the slots from `slot` on; at least one.
local function in_step(stamps, at, block, slot)
  local count, most = 1, math.min((#stamps + 1 - at) / 16, block.size - slot)
  while count < most do
    local more = math.min(count, most - count)
    local ours, theirs = at + 16 * count, 16 * (slot + count) + 1
    if sub(stamps, ours, ours + 16 * more - 1) ~= sub(block.stamps, theirs, theirs + 16 * more - 1) then break end
    count = count + more
  end
  return count
end

Line['='] = function(stamps, state)
  local change = #state > 1 and sub(state, 1, 1) .. little_endian(tonumber(sub(state, 2))) or state
  local at = 1
  while at < #stamps do
    local block, slot = locate(sub(stamps, at, at + 15))
    local count = block and in_step(stamps, at, block, slot) or 1
    if block then
      local changed = block.changed
      for each = slot, slot + count - 1 do changed[each] = change end
      block.has_lost, block.at = block.has_lost or change == DELETED, math.max(1, 16 * (slot + count - 4) + 1)
    end
    at = at + 16 * count
  end
end

Line['~'] = function(stamp, terms)
  local block, slot = locate(stamp)
  if not block then return end
  local change = change_of(block, slot)
  block.stamps = sub(block.stamps, 1, 16 * slot) .. rep('0', 16) .. sub(block.stamps, 16 * slot + 17)
  block.changed[slot] = DELETED
  add(stamp, terms, change)
end

local function living(block)
  take_added(block)
  take_changed(block)
  return block.size - select(2, string.gsub(block.states, DELETED, DELETED))
end

-- A few dead letters among pruned tasks would otherwise each keep a whole block.
local function thin_out()
  local thinned, repacks = {}, 0
  for _, block in pairs(loaded) do thinned[#thinned + 1] = block.has_lost and block or nil end
  table.sort(thinned, function(a, b) return a.lowest < b.lowest end)
  for _, block in ipairs(thinned) do
    local left = living(block)
    if left == 0 then
      call('UNLINK', Key.index(block.bound))
      call('ZREM', Key.index_blocks, block.bound)
      loaded[block.bound] = nil
    elseif left <= FILLED / 2 and repacks < MOST_REPACKS then
      local before = at_or_below('(' .. block.bound)
      repack(before and living(before) + left <= FILLED and { before, block } or { block }, FILLED)
      repacks = repacks + 1
    end
  end
end

-- Applies the lines that index.lua has logged.
function Blocks.fold(log)
  loaded, current = {}, nil
  local at = 1
  while at < #log do
    local space = find(log, ' ', at + 2, true)
    local last = find(log, '\n', space, true)
    Line[sub(log, at, at)](sub(log, at + 2, space - 1), sub(log, space + 1, last - 1))
    at = last + 1
  end
  thin_out()
  for _, block in pairs(loaded) do save(block) end
  loaded, current = nil, nil
end

return Blocks
