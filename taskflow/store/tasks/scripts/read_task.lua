#!lua flags=no-writes
-- Answers {the task's fields, whether its queue is paused, some of its dependencies}.
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local Queue = require('tasks.queues')
local Task = require('tasks.record')
local Upstream = require('tasks.upstream')
local read = require('base.commands').read
local call = redis.call
local args = ...

local key = Key.task(args.id)
local task = read(key, { 'status', 'name', 'queue', 'blockers' })
if not task.status then Task.refuse_missing(args.id) end

local fields = Payloads.read_with_task(key)
fields[#fields + 1] = 'catalog_redact'
fields[#fields + 1] = call('HGET', Key.catalog_redact, task.name or '') or ''
return { fields, Queue.is_paused(task.queue), task.blockers and Upstream.sample(args.id) or {} }
