#!lua flags=allow-oom
-- Starts an operation that is held, or cancels one that has not ended. Otherwise it does nothing.
local Key = require('base.keys')
local Operation = require('search.operation')
local ctx = require('base.context')
local refuse = require('base.refuse')
local call = redis.call
local args = ...

local status = Operation.status(args.id)
if args.trial and call('HGET', Key.operation(args.id), 'action') ~= 'retry' then
  refuse('invalid', 'only a retry takes a trial')
end
if args.to == 'running' and status == 'held' then
  call('HSET', Key.operation(args.id), 'status', 'running', 'by', args.by)
  if args.delay then call('HSET', Key.operation(args.id), 'delay', args.delay) end
  if args.trial then call('HSET', Key.operation(args.id), 'trial', args.trial) end
  call('PERSIST', Key.operation(args.id))
  call('PERSIST', Key.operation_tasks(args.id))
  call('PERSIST', Key.operation_pruned(args.id))
  call('ZADD', Key.operations, ctx.now_text, args.id)
elseif args.to == 'cancelled' and (status == 'held' or status == 'running') then
  Operation.finish(args.id, 'cancelled')
end
return Operation.answer(args.id)
