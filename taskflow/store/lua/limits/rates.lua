-- How much of its rate a lane has used within the window.
--
-- `spent:LANE` has a field for each hundredth of the window in which tasks started, so its size does
-- not grow with the rate. Each counts until its latest start has left the window, which errs on the
-- side of the limit.
local Key = require('base.keys')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Rates = {}

local SLICES = 100

-- The slices by their fields, and their total.
local function load(lane, rule)
  local known = ctx.kept('spent')
  if known[lane] then return known[lane] end
  local flat, spent = call('HGETALL', Key.spent(lane)), { slices = {}, total = 0 }
  for i = 1, #flat, 2 do
    local at, amount = string.match(flat[i + 1], '(%d+) (%d+)')
    if at + rule.window < ctx.now then
      call('HDEL', Key.spent(lane), flat[i])
    else
      spent.slices[flat[i]], spent.total = { at = tonumber(at), amount = tonumber(amount) }, spent.total + amount
    end
  end
  known[lane] = spent
  return spent
end

function Rates.slice_length(rule) return rule.window / SLICES end

function Rates.unused(lane, rule) return rule.starts - load(lane, rule).total end

-- When `amount` will be unused.
function Rates.free_at(lane, rule, amount)
  local slices, unused = {}, Rates.unused(lane, rule)
  for _, slice in pairs(load(lane, rule).slices) do slices[#slices + 1] = slice end
  table.sort(slices, function(a, b) return a.at < b.at end)
  for _, slice in ipairs(slices) do
    unused = unused + slice.amount
    if unused >= amount then return slice.at + rule.window + 1 end
  end
end

-- A negative amount gives back what was spent at that time, if it still counts.
function Rates.spend(lane, rule, amount, at)
  local spent, field = load(lane, rule), int(at / Rates.slice_length(rule))
  local slice = spent.slices[field] or { at = at, amount = 0 }
  amount = math.max(amount, -slice.amount)
  if amount == 0 then return end
  slice.at, slice.amount = math.max(slice.at, at), slice.amount + amount
  spent.slices[field], spent.total = slice, spent.total + amount
  call('HSET', Key.spent(lane), field, int(slice.at) .. ' ' .. int(slice.amount))
  call('PEXPIRE', Key.spent(lane), int(rule.window / 1000 + 1000))
end

return Rates
