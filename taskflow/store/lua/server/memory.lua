-- How close Redis is to `maxmemory`. Shares of that limit:
--
--   above 0.9   finished tasks give way, oldest first, and tasks that free memory go first
--   above 1     Redis refuses new tasks; workers go on, since draining frees memory
--   above 1.25  while it grows, workers claim only tasks that free memory
--   above 1.45  workers keep what the store could not remove again, until it has room
local Key = require('base.keys')
local ctx = require('base.context')
local figure = require('base.commands').figure
local int = require('base.text').int
local server_info = require('base.commands').server_info
local call = redis.call

local Memory = {}

local COMFORTABLE, CEILING = 0.9, 1.25
-- How far it may grow from the ceiling before claims stop, and before reports do.
local GROWTH_FOR_CLAIMS, GROWTH_FOR_REPORTS = 0.02, 0.2
-- An empty server needs a few megabytes, so a limit below this says nothing of how full it is.
local LOWEST_LIMIT = 12 * 1024 * 1024

-- As last measured, which `share` sees to.
local used, limit

-- Once for each call, unless the caller has just changed much.
function Memory.measure()
  local info = server_info('memory')
  ctx.state.knows_memory = true
  used, limit = 0, figure(info, 'maxmemory:') or 0
  if limit == 0 then
    limit = math.huge
  else
    used = figure(info, 'used_memory:') - figure(info, 'mem_not_counted_for_evict:')
  end
end

local function share(more)
  if not ctx.state.knows_memory then Memory.measure() end
  return (used + (more or 0)) / limit
end

-- With `more` bytes on top.
function Memory.is_short(more) return share(more) > COMFORTABLE end

function Memory.is_full(more) return share(more) > 1 end

function Memory.is_overrun() return share() > CEILING and used > CEILING * LOWEST_LIMIT end

-- The share of what is in use that is too much.
function Memory.excess() return Memory.is_short() and 1 - COMFORTABLE / share() or 0 end

-- The growth since the store was last at its lowest above the ceiling, as a share of the limit. A store
-- whose limit was lowered starts far above it, and must still be able to drain.
local function growth()
  local lowest = Memory.is_overrun() and math.min(ctx.overrun or used, used) or nil
  if lowest and lowest ~= ctx.overrun then call('HSET', Key.meta, 'overrun', int(lowest)) end
  if ctx.overrun and not lowest then call('HDEL', Key.meta, 'overrun') end
  ctx.overrun = lowest
  return lowest and (used - lowest) / math.max(limit, LOWEST_LIMIT) or 0
end

-- Only a store that was overrun when it was last given something is measured for this.
function Memory.stops_claims() return ctx.overrun and growth() > GROWTH_FOR_CLAIMS end

function Memory.stops_reports() return growth() > GROWTH_FOR_REPORTS end

return Memory
