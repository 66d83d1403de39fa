-- A payload in its task's hash.
--
-- A stock server keeps a hash compact only while no value passes 64 bytes. One that does makes the task
-- nearly twice as large, and slower to read. So a short payload is stored in pieces of that size.
local is_reference = require('tasks.blobs').named_in
local call, sub = redis.call, string.sub

local Payloads = {}

local PIECE_BYTES = 64
local NAMES = { 'payload', 'payload:2', 'payload:3', 'payload:4' }
Payloads.NAMES = NAMES

local function with_pieces(payload, count, ...)
  if count == 0 then return ... end
  local last = PIECE_BYTES * count
  return with_pieces(payload, count - 1, NAMES[count], sub(payload, last - PIECE_BYTES + 1, last), ...)
end

-- Fields and their values in turn: the payload's, and then `...`. The hash must have no earlier pieces.
function Payloads.fields(payload, ...)
  local size = #payload
  if size <= PIECE_BYTES or size > PIECE_BYTES * #NAMES or is_reference(payload) then return 'payload', payload, ... end
  return with_pieces(payload, (size - 1 - (size - 1) % PIECE_BYTES) / PIECE_BYTES + 1, ...)
end

function Payloads.erase(hash) call('HDEL', hash, unpack(NAMES)) end

local function joined(first, second, third, fourth)
  return second and first .. second .. (third or '') .. (fourth or '') or first
end

-- For a task that was loaded whole.
function Payloads.of(task)
  return joined(task.payload or '', task['payload:2'], task['payload:3'], task['payload:4'])
end

-- False if there is none.
function Payloads.read(hash)
  local pieces = call('HMGET', hash, unpack(NAMES))
  return pieces[1] and joined(unpack(pieces))
end

-- HGETALL, with the whole payload under its first name.
function Payloads.read_with_task(hash)
  local flat = call('HGETALL', hash)
  for i = 1, #flat, 2 do
    if flat[i] == 'payload' and #flat[i + 1] == PIECE_BYTES then flat[i + 1] = Payloads.read(hash) end
  end
  return flat
end

return Payloads
