#!lua flags=no-writes
-- Answers a row for each worker with a live lease.

local rows = {}
for n, id in ipairs(call('ZRANGE', P .. 'metrics:workers:alive', NOW, '+inf', 'BYSCORE', 'LIMIT', '0', '500')) do
  local key = P .. 'worker:' .. id
  local worker = read(key, { 'vitals', 'started_at', 'heard_at', 'processed' })
  rows[n] = {
    call('HGET', P .. 'metrics:workers', id),
    worker.vitals or '{"fetching":true,"memory_mb":null}',
    worker.started_at,
    math.max(0, now - worker.heard_at),
    tonumber(worker.processed) or 0,
    call('SCARD', key .. ':claims'),
    call('SRANDMEMBER', key .. ':claims', '50'),
  }
end
return rows
