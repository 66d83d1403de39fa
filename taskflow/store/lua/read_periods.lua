#!lua flags=no-writes
-- Answers {start, statistics} for the minutes or hours before `before`, newest first.
-- It stops early when they are large.

local MOST_VALUES = 20000

local length = args.unit == 'minute' and 6e7 or 36e8
local latest = args.before and args.before / length - 1 or math.floor(now / length)
local rows, values = {}, 0
for period = latest, latest - args.count + 1, -1 do
  local fields = call('HGETALL', P .. 'stats:' .. args.unit .. ':' .. int(period))
  rows[#rows + 1] = { period * length, fields }
  values = values + #fields
  if values > MOST_VALUES then break end
end
return rows
