-- What one call knows: its tenant, its arguments and the time. Times are whole microseconds.
--
-- In a Function library, modules outlive a call, and one call must leave nothing to the next, even if it
-- fails halfway. So a module keeps what it learns or gathers in `ctx.state`, which each call has its own of.
local group_of = require('base.group_of')

local ctx = {}

local resets = {}

-- The table of that name in `ctx.state`, made on first use.
function ctx.kept(name) return group_of(ctx.state, name) end

-- For the few modules that every task passes through, which are quicker with locals. Every call pays for each.
function ctx.on_start(reset)
  resets[#resets + 1] = reset
  reset()
end

-- `meta_key` is the tenant's `meta`, which every call is given so that a cluster can route it.
function ctx.start(meta_key, args)
  local meta = redis.call('HMGET', meta_key,
    'format', 'rebuild', 'clock_offset', 'stamp', 'archive', 'replicas', 'overrun', 'stats_minute', 'max_pending')
  local time = redis.call('TIME')
  ctx.prefix, ctx.args = string.sub(meta_key, 1, -#'meta' - 1), args
  ctx.format, ctx.rebuild = tonumber(meta[1]), meta[2]
  ctx.last_stamp, ctx.stamped = tonumber(meta[4]) or 0, false
  ctx.archiving, ctx.replicas, ctx.overrun = meta[5] == '1', meta[6], tonumber(meta[7])
  ctx.stats_minute, ctx.max_pending = tonumber(meta[8]), meta[9]
  ctx.server_time = time[1] * 1000000 + time[2]
  ctx.now = ctx.server_time + (meta[3] or 0)
  ctx.now_text = string.format('%d', ctx.now)
  -- What this call may still spend on work that it was not asked for, counted in tasks.
  ctx.budget = 100
  ctx.state = {}
  for i = 1, #resets do resets[i]() end
end

-- The time, but never the same twice, so that it can order tasks and tell their entries apart.
function ctx.stamp()
  local last, now = ctx.last_stamp, ctx.now
  local clock_was_set_back = last - now > 1000000
  local stamp = (last >= now and not clock_was_set_back) and last + 1 or now
  ctx.last_stamp, ctx.stamped = stamp, stamp == now and ctx.now_text or string.format('%d', stamp)
  return ctx.stamped
end

return ctx
