-- Which large values are in use. A field holds one as `@NAME SIZE...`; see blobs/references.py.
--
-- Nothing is counted. Each value has a list of places that have referred to it, and is kept for as long
-- as one of them still does. So a task that vanishes, however it does, cannot leave a value for good.
--
--   blobs          every value, by when to check it   blobs:of:ID    those that a task has held
--   blobs:places   each one's places, as JSON         blobs:changed  tasks that may have let some go
--   blobs:unused   those that are to be deleted, and that nothing may refer to again
local Key = require('base.keys')
local ctx = require('base.context')
local int = require('base.text').int
local refuse = require('base.refuse')
local call = redis.call

local Blobs = {}

local MINUTE, HOUR, DAY = 60e6, 3600e6, 86400e6

-- Its name and size, if a stored value is a reference.
function Blobs.named_in(value)
  if value and string.byte(value) == 64 then return string.match(value, '^@(%S+) (%d+)') end
end

-- A new value has an hour in which to get a place. Answers 1 if it was new.
function Blobs.note(name)
  ctx.state.has_blobs = true
  return call('ZADD', Key.blobs, 'NX', int(ctx.now + HOUR), name)
end

local function places_of(name) return cjson.decode(call('HGET', Key.blob_places, name) or '[]') end

-- A place is a task's `field` in the hash `key`, its attempt with `token`, or a `stage`.
function Blobs.add_place(name, place)
  local places = places_of(name)
  places[#places + 1] = place
  call('HSET', Key.blob_places, name, cjson.encode(places))
  if place.id then call('SADD', Key.blobs_of(place.id), name) end
end

-- For any value that has been written to a hash of this task. Answers whether it is a reference.
function Blobs.keep(id, key, field, value)
  local name = Blobs.named_in(value)
  if not name then return false end
  Blobs.note(name)
  Blobs.add_place(name, { id = id, key = key, field = field })
  return true
end

-- For a task that has been deleted, or has lost its payload or some steps.
function Blobs.review(id)
  if ctx.state.has_blobs == nil then ctx.state.has_blobs = call('EXISTS', Key.blobs) == 1 end
  if ctx.state.has_blobs and call('EXISTS', Key.blobs_of(id)) == 1 then call('SADD', Key.blobs_changed, id) end
end

-- Before a caller's values get their places: it may have been away for longer than their hour.
function Blobs.refuse_swept(names)
  for _, name in ipairs(names or {}) do
    if not call('ZSCORE', Key.blobs, name) then
      refuse('unavailable', 'a large payload was swept before its task was stored; nothing was queued')
    end
  end
end

-- Those that turn out to be repeats get no place, and go once no resend can come.
function Blobs.accept(names, stage)
  for _, name in ipairs(names or {}) do
    call('ZADD', Key.blobs, int(ctx.now + MINUTE), name)
    if stage then Blobs.add_place(name, { stage = stage }) end
  end
end

local function holds(place, name)
  if place.stage then return call('EXISTS', place.stage) == 1 end
  if place.token then
    local task = redis.pcall('HMGET', Key.task(place.id), 'status', 'token')
    return task[1] == 'running' and task[2] == place.token
  end
  local value = redis.pcall('HGET', place.key, place.field)
  return type(value) == 'string' and Blobs.named_in(value) == name
end

function Blobs.check(name)
  local kept, pause = {}, DAY
  for _, place in ipairs(places_of(name)) do
    if place.id then call('SREM', Key.blobs_of(place.id), name) end
    if holds(place, name) then
      kept[#kept + 1] = place
      if not place.field then pause = MINUTE end
    end
  end
  call('HDEL', Key.blob_places, name)
  for _, place in ipairs(kept) do Blobs.add_place(name, place) end
  if kept[1] then return call('ZADD', Key.blobs, int(ctx.now + pause), name) end
  call('ZREM', Key.blobs, name)
  call('SADD', Key.blobs_unused, name)
end

return Blobs
