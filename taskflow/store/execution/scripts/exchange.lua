#!lua flags=allow-oom
-- Records how a worker's attempts ended, then claims its next tasks. Blobs: the results of
-- its `reports`, then those of its `lots` of plain completions.
-- Answers {claims, whether ready work remains, how many claims the worker now holds, how soon a batch
-- will be due or false, the time}.
-- Refuses a worker that was evicted, a sequence number older than its last, and reports that an
-- overrun store would have to keep.
local Attempt = require('tasks.attempts')
local Buffer = require('base.buffers')
local Claims = require('claiming.claims')
local Commit = require('commit')
local Completions = require('tasks.completions')
local Key = require('base.keys')
local Memory = require('server.memory')
local Retention = require('tasks.retention')
local Rows = require('claiming.rows')
local Task = require('tasks.record')
local ctx = require('base.context')
local int = require('base.text').int
local refuse = require('base.refuse')
local split = require('base.text').split
local call = redis.call
local args, blobs = ...

local worker, held = Key.worker(args.worker), Key.claims(args.worker)
local sequence = int(args.sequence)
local token = args.worker .. ':' .. sequence

local lease_end = tonumber(call('ZSCORE', Key.leases, args.worker))
if not lease_end or lease_end == 0 then
  refuse('lease_lost', args.worker .. ' was silent for too long, and its tasks went to other workers')
end
local last_sequence, catalog, passed = unpack(call('HMGET', worker, 'sequence', 'catalog', 'passed'))
last_sequence = tonumber(last_sequence)
if args.sequence < last_sequence then refuse('wrong_state', 'a later exchange has overtaken this one') end

local function earlier_claims()
  local rows, batch = {}, {}
  for _, ticket in ipairs(call('SMEMBERS', held)) do
    local id, claimed_in = split(ticket)
    local task = claimed_in == sequence and Task.load_whole(id) or nil
    if Task.holds_token(task, token) then
      Rows.add(Task.is_element(task) and batch or rows, task, task.attempt or '1', false)
    end
  end
  rows[#rows + 1] = batch[1] and batch
  return rows
end

if args.sequence == last_sequence then return { earlier_claims(), 1, call('SCARD', held), false, ctx.now } end

local ADDS_NOTHING = { unstarted = true, released = true, suspended = true }

-- Whether the store could not remove again what this report would add.
local function must_stay(id, ending)
  if ending ~= 'completed' then return not ADDS_NOTHING[ending] end
  local task = Task.load(id)
  return ctx.archiving or (task and (task.callback_url or (tonumber(task.needed_by) or 0) > 0))
end

local function record_reports()
  if Memory.stops_reports() then
    for _, report in ipairs(args.reports) do
      if must_stay(report[1], report[3]) then refuse('full') end
    end
    for _, lot in ipairs(args.lots) do
      for _, id in ipairs(lot.ids) do
        if must_stay(id, 'completed') then refuse('full') end
      end
    end
  end

  for n, report in ipairs(args.reports) do
    Attempt.report(report[1], report[2], report[3], report[4], report[5], blobs[n])
  end
  local recorded = #args.reports
  for _, lot in ipairs(args.lots) do
    Completions.record(lot, blobs, recorded)
    recorded = recorded + #lot.ids
  end
  Buffer.add(worker, 'processed', #blobs)
  Commit.settle()
  if Memory.is_full() then Retention.make_room(#blobs + 50) end
end

if blobs[1] then record_reports() end

local is_alive = lease_end > ctx.now
passed = passed and cjson.decode(passed) or { 0, 0, 0 }
local rows, more, next_in = Claims.take({
  id = args.worker, sequence = sequence, token = token, catalog = catalog, queues = args.queues,
  slots = args.now, room = is_alive and args.now + args.ahead or 0, passed = passed,
  only_freeing = Memory.stops_claims(),
})
call('HSET', worker, 'sequence', sequence, 'passed', cjson.encode(passed))

if not (blobs[1] or rows[1]) then args.confirm = false end
return { rows, is_alive and more and 1 or 0, call('SCARD', held), next_in or false, ctx.now }
