-- Which slots of a block have each term. A term's bucket is the first digit of its digest.
--
--   0 to f     postings: the rest of a digest, `#`, a byte for how many slots have it, and those slots
--   0? to f?   hints: two more bytes of a digest, and a slot that probably has it
--
-- A posting for a value that one task has takes 13 bytes, and a task may have 19 such values. So once
-- a bucket is full, new values only get hints, and whoever counts checks those against their tasks.
local group_of = require('base.group_of')
local call = redis.call
local byte, char, find, sub = string.byte, string.char, string.find, string.sub

local Postings = {}

-- Of one bucket in 16. The head start gives postings to a block's first values, which are often common.
local BYTES_A_SLOT, HEAD_START = 44 / 16, 26
local POSTING_BYTES, HINT_BYTES = 12, 3
-- How a digest ends if it must have a posting, and if a hint is all that is left of it.
local EXACT, HINTED = byte('!'), byte('?')
local END_OF_DIGEST, HEX = byte('#'), {}
for digit = 0, 15 do HEX[byte(string.format('%x', digit))] = digit end

-- Here a term is its digest without the digit of its bucket.
local function hint_of(term, ...)
  local a, b, c, d = byte(term, 1, 4)
  return char(16 * HEX[a] + HEX[b], 16 * HEX[c] + HEX[d], ...)
end

-- The slots that have a term, and where they begin in its bucket.
function Postings.slots_in(bucket, term)
  local _, last = find(bucket or '', term, 1, true)
  if not last or byte(bucket, last + 1) ~= END_OF_DIGEST then return '' end
  return sub(bucket, last + 3, last + 3 + byte(bucket, last + 2)), last + 3
end

-- The slots that may have it too.
function Postings.hinted_in(hints, term)
  if not hints then return '' end
  local slots, hint = {}, hint_of(term)
  local at = find(hints, hint, 1, true)
  while at do
    if at % HINT_BYTES == 1 then slots[#slots + 1] = byte(hints, at + 2) end
    at = find(hints, hint, at + 1, true)
  end
  return char(unpack(slots))
end

-- Gives the bucket and its new hints, once it has `added`, the slots of each term, within `room` bytes.
local function extend(bucket, added, room)
  local slots_in, shared, single, singles = Postings.slots_in, {}, {}, 0
  for term, more in pairs(added) do
    local slots, at = slots_in(bucket, term)
    if at then
      bucket = sub(bucket, 1, at - 2) .. char(#slots + #more - 1) .. slots .. more .. sub(bucket, at + #slots)
    elseif #more > 1 then
      shared[#shared + 1], room = term, room - HINT_BYTES * #more
    else
      single[singles + 1], singles = term, singles + 1
    end
  end
  room = room - #bucket - HINT_BYTES * singles
  local postings, hints = { bucket }, {}
  for _, terms in ipairs({ shared, single }) do
    for n = 1, #terms do
      local term = terms[n]
      local more, ending = added[term], byte(term, 10)
      local extra = POSTING_BYTES + #more - HINT_BYTES * #more
      if ending ~= HINTED and (extra <= room or extra <= 0 or ending == EXACT) then
        postings[#postings + 1], room = term .. '#' .. char(#more - 1) .. more, room - extra
      else
        for at = 1, #more do hints[#hints + 1] = hint_of(term, byte(more, at)) end
      end
    end
  end
  return table.concat(postings), table.concat(hints)
end

-- Adds to `fields` what a block of `size` slots must store, now that some have these strings of digests.
function Postings.add(key, size, slots_by_digests, fields)
  local by_bucket, names = {}, {}
  for digests, slots in pairs(slots_by_digests) do
    local bytes = char(unpack(slots))
    for at = 1, #digests, 11 do
      local name, term = sub(digests, at, at), sub(digests, at + 1, at + 10)
      local added = by_bucket[name] or group_of(by_bucket, name)
      added[term] = added[term] and added[term] .. bytes or bytes
    end
  end
  for name in pairs(by_bucket) do names[#names + 1], names[#names + 2] = name, name .. '?' end
  local stored = call('HMGET', key, unpack(names))
  for n = 1, #names, 2 do
    local old_hints = stored[n + 1] or ''
    local bucket, hints = extend(stored[n] or '', by_bucket[names[n]], HEAD_START + BYTES_A_SLOT * size - #old_hints)
    if bucket ~= (stored[n] or '') then fields[#fields + 1], fields[#fields + 2] = names[n], bucket end
    if hints ~= '' then fields[#fields + 1], fields[#fields + 2] = names[n + 1], old_hints .. hints end
  end
end

-- The string of digests that each slot of a block has.
function Postings.by_slot(key)
  local terms, stored = {}, call('HGETALL', key)
  local function note(slot, digest) terms[slot] = (terms[slot] or '') .. digest end
  for i = 1, #stored, 2 do
    local name, bytes, at = stored[i], stored[i + 1], 1
    while #name == 1 and at < #bytes do
      local digest, last = name .. sub(bytes, at, at + 9), at + POSTING_BYTES + byte(bytes, at + 11)
      for _, slot in ipairs({ byte(bytes, at + POSTING_BYTES, last) }) do note(slot, digest) end
      at = last + 1
    end
    while #name == 2 and at < #bytes do
      local high, low, slot = byte(bytes, at, at + 2)
      note(slot, string.format('%s%02x%02x??????', sub(name, 1, 1), high, low))
      at = at + HINT_BYTES
    end
  end
  return terms
end

return Postings
