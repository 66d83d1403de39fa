#!lua flags=allow-oom
-- Adds to the AI layer's counters: those since the store was created, and today's.

local today = 'ai:usage:' .. int(now / 864e8)
for counter, amount in pairs(args.counters) do
  Buffer.add('ai:usage', counter, amount)
  Buffer.add(today, counter, amount)
end
Buffer.expire(today, '172800')
