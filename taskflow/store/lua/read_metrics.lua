#!lua flags=no-writes
-- Answers {the counters, tasks that wait for a time, live workers}.

return {
  call('HGETALL', P .. 'metrics'),
  call('ZCARD', P .. 'retry_queue'),
  call('ZCOUNT', P .. 'metrics:workers:alive', NOW, '+inf'),
}
