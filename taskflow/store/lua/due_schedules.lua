#!lua flags=no-writes
-- Answers {the time, some schedules that are due, whether a release may have lost its last worker}.

for _, worker in ipairs(call('SMEMBERS', P .. 'schedules:witnesses')) do
  if (tonumber(call('ZSCORE', P .. 'metrics:workers:alive', worker)) or 0) == 0 then
    return { now, {}, 1 }
  end
end

local rows = {}
for n, name in ipairs(call('ZRANGE', P .. 'schedules:due', '-inf', NOW, 'BYSCORE', 'LIMIT', '0', int(args.limit))) do
  rows[n] = { name, call('HGETALL', P .. 'schedule:' .. name) }
end
return { now, rows, 0 }
