#!lua
-- The commonest submission: tasks that share their `fields`, have only plain options, and come with nothing else.
-- Answers those that were repeats, as submit.lua does.
--
-- If they are new and may go straight to their queue, this writes what intake.lua would, and writes it at once.
-- Gathering writes pays for a mixed batch, but costs a single task a quarter more.
local Index = require('search.index')
local Key = require('base.keys')
local Limits = require('limits.lanes')
local Payloads = require('tasks.payloads')
local Queue = require('tasks.queues')
local Stats = require('server.stats')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call
local args, payloads = ...

local fields, ids, count = args.fields, args.ids, #args.ids
local hashes = { nil }
for n = 1, count do hashes[n] = Key.task(ids[n]) end

if ctx.max_pending or Limits.lane_of(fields) or Queue.is_crowded() or call('EXISTS', unpack(hashes)) > 0 then
  local Intake = require('tasks.intake')
  local chunk, repeats, rows = { templates = { fields }, ids = ids, uses = {}, links = {} }, {}, {}
  for n = 1, count do chunk.uses[n] = 1 end
  Intake.check(chunk)
  Intake.check_room(chunk)
  Intake.admit(chunk, payloads, repeats)
  for _, row in pairs(repeats) do rows[#rows + 1] = row end
  return rows
end

local flat, stamps, scored = { nil, nil }, { nil }, { nil, nil }
for name, value in pairs(fields) do flat[#flat + 1], flat[#flat + 2] = name, value end
for n = 1, count do
  local stamp = ctx.stamp()
  call('HSET', hashes[n], 'status', 'pending', 'created_at', stamp, Payloads.fields(payloads[n], unpack(flat)))
  stamps[n], scored[2 * n - 1], scored[2 * n] = stamp, stamp, ids[n]
  Index.add(stamp, fields)
end
Queue.push_now(fields, ids, stamps) -- First, so that a damaged index leaves no task out of its queue.
call('ZADD', Key.created, unpack(scored))
call('HINCRBY', Key.metrics, 'pending', int(count))
call('HINCRBY', Key.metrics, 'total:submitted', int(count))
Stats.count('*', 'submitted', count)
Stats.emit_all('submitted', 'pending', fields.name, ids)
return {}
