#!lua flags=no-writes
-- Answers {a claim's row, the secrets that its task keeps, the catalogue's paths to mask in it}, or false
-- if a later claim has been made.
local Key = require('base.keys')
local Rows = require('claiming.rows')
local Task = require('tasks.record')
local args = ...

local task = Task.load_whole(args.id)
if not task or task.token ~= args.token then return false end
local redact = redis.call('HGET', Key.catalog_redact, task.name)
return { Rows.add({}, task, task.attempt or '1', false), task.former_secrets or '[]', redact or '' }
