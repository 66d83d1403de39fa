-- How many replicas must have a write before anyone is told that it is safe.
--
-- Any replica may be the one that is promoted, so all of them must. Promotion looks, from the old
-- primary, like a replica that left, so one that leaves is still waited for until clients have had
-- time to find the new primary.
local Key = require('base.keys')
local ctx = require('base.context')
local server_info = require('base.commands').server_info
local call = redis.call

local Replicas = {}

local MISSED_FOR = 10e6
-- A replica reports once a second.
local MOST_LAG_SECONDS = 3
-- A server with no backlog has no replica that has even asked to join, and joining takes far longer than this.
local STAYS_ALONE_FOR = 2000
local found_alone_at = 0

local function attached(info)
  if not string.find(info, 'slave0:', 1, true) then return 0 end
  local online, heard = 0, 0
  -- A client that takes a backup has no port.
  for lag in string.gmatch(info, ',port=[1-9]%d*,state=online,offset=%d+,lag=(%d+)') do
    online = online + 1
    if tonumber(lag) <= MOST_LAG_SECONDS then heard = heard + 1 end
  end
  -- A primary that hears from none may be the one that is cut off.
  return math.max(heard, math.min(online, 1))
end

-- All that a tenant with no record of its own can know. A backup also leaves a backlog, so that alone
-- says nothing.
local function may_have_been_replaced(info)
  return string.find(info, 'repl_backlog_active:1', 1, true)
    and (redis.pcall('PUBSUB', 'NUMSUB', '__sentinel__:hello')[2] or 0) > 0
end

function Replicas.count()
  if not ctx.replicas and math.abs(ctx.server_time - found_alone_at) < STAYS_ALONE_FOR then return 0 end
  local info = server_info('replication')
  if string.find(info, 'repl_backlog_active:0', 1, true) then found_alone_at = ctx.server_time end
  local present = attached(info)
  if present == 0 and not ctx.replicas and not may_have_been_replaced(info) then return 0 end

  local history = string.match(info, 'master_replid:(%x+)')
  local wanted, last_present, since, last_history = string.match(ctx.replicas or '1 1 0 -', '(%d+) (%d+) (%d+) (%S+)')
  wanted, last_present = tonumber(wanted), tonumber(last_present)
  if present ~= last_present then since = ctx.now_text end
  local was_promoted = last_history == string.match(info, 'master_replid2:(%x+)')
  if present > wanted or was_promoted or ctx.now - since > MISSED_FOR then wanted = present end

  local record = table.concat({ wanted, present, since, history }, ' ')
  if wanted == 0 and not may_have_been_replaced(info) then
    call('HDEL', Key.meta, 'replicas')
  elseif record ~= ctx.replicas then
    call('HSET', Key.meta, 'replicas', record)
  end
  return wanted
end

-- WAIT covers only what its own connection wrote, and a resend or a repeat writes nothing. Replicas
-- apply writes in order, so one that has this mark has all that came before.
function Replicas.mark(at_least)
  local wanted = Replicas.count()
  if math.max(wanted, at_least) > 0 then call('HINCRBY', Key.meta, 'marks', '1') end
  return wanted
end

return Replicas
