#!lua flags=allow-oom
-- Renews leases. Answers, for each worker, its cancelled tickets, or false if it was evicted.

Registry.hear(args.lease)
local answers = {}
for n, beat in ipairs(args.beats) do
  local worker, key = beat[1], P .. 'worker:' .. beat[1]
  answers[n] = (tonumber(call('ZSCORE', ALIVE, worker)) or 0) > 0
  if answers[n] then
    call('ZADD', ALIVE, int(now + args.lease), worker)
    call('HSET', key, 'heard_at', NOW, 'vitals', beat[2])
    answers[n] = call('SMEMBERS', key .. ':revoked')
  end
end
return answers
