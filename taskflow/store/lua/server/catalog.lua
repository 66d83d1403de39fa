-- Which workers can run which tasks. Workers that have the same tasks and queues share a digest.
--
--   catalog:names:DIGEST     each name and alias: the task's name, shared limit, batch and origin
--   catalog:queues:DIGEST    their queues, unless they take from all
--   catalog:features:DIGEST  what their release can do that an earlier one of this format cannot
local Key = require('base.keys')
local ctx = require('base.context')
local call = redis.call

local Catalog = {}

local function entry_for(digest, kind)
  local name, needs = string.match(kind, '^([^|]*)|?(.*)$')
  for feature in string.gmatch(needs, '%S+') do
    if call('SISMEMBER', Key.catalog_features(digest), feature) == 0 then return false end
  end
  local text = call('HGET', Key.catalog_names(digest), name)
  -- Workers that published no catalogue are offered everything.
  return text and cjson.decode(text) or (call('EXISTS', Key.catalog_names(digest)) == 0 and { name = name })
end

-- A function from a `Queue.kind_of` to the entry that these workers have for it, or false.
function Catalog.of(digest)
  local entries = {}
  return function(kind)
    if entries[kind] == nil then entries[kind] = entry_for(digest, kind) end
    return entries[kind]
  end
end

-- A task as its limit will see it, once these workers have claimed it under this entry.
function Catalog.as_known(task, entry) return { name = entry.name, limit = entry.limit, key = task.key } end

local function live() return call('ZRANGE', Key.catalog_live, '0', '99', 'REV') end

local function takes_from(digest, queue)
  local queues = Key.catalog_queues_of(digest)
  return call('EXISTS', queues) == 0 or call('SISMEMBER', queues, queue) == 1
end

-- The digests of the registered workers that would run this kind of task from this queue.
function Catalog.takers(kind, queue)
  local takers, place = ctx.kept('takers'), queue .. '|' .. kind
  if not takers[place] then
    takers[place] = {}
    for _, digest in ipairs(live()) do
      if entry_for(digest, kind) and takes_from(digest, queue) then table.insert(takers[place], digest) end
    end
  end
  return takers[place]
end

-- Whether there are workers, and none of them takes from this queue.
function Catalog.passes_over(queue)
  local passed_over = ctx.kept('passed_over')
  if passed_over[queue] == nil then
    passed_over[queue] = false
    for _, digest in ipairs(live()) do
      passed_over[queue] = not takes_from(digest, queue)
      if not passed_over[queue] then break end
    end
  end
  return passed_over[queue]
end

return Catalog
