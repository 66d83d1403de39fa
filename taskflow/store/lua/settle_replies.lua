#!lua flags=allow-oom
-- Forgets replies that have been sent, and gives their tasks back to retention.

local ledger = P .. 'replies:' .. args.ledger
for _, id in ipairs(args.ids) do
  call('HDEL', ledger, id)
  call('ZREM', ledger .. ':ready', id)
  -- The mark tells the task that was pinned from a later one with its id.
  if call('HDEL', P .. 'task:' .. id, 'reply:' .. args.ledger) == 1 then Graph.pin(Task.load(id), -1) end
end
