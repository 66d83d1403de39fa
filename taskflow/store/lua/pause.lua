#!lua flags=allow-oom
-- Pauses or resumes a queue.

if not args.paused then
  call('SREM', P .. 'paused', args.queue)
  Queue.wake(args.queue)
elseif call('SCARD', P .. 'paused') >= 1000 and is_paused(args.queue) == 0 then
  refuse('invalid', 'at most 1,000 queues can be paused', 'queue')
else
  call('SADD', P .. 'paused', args.queue)
  -- What a limit had set aside for this queue's tasks is now free for other queues'.
  for _, name in ipairs(call('HKEYS', P .. 'limits')) do Graph.add_chore('stir', 'lanes:' .. name) end
end
