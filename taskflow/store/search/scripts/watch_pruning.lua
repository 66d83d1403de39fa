#!lua flags=allow-oom
-- Has pruning tell a deletion, which does not exist yet, of the tasks that meet its `filter`.
local Key = require('base.keys')
local Pruned = require('search.pruned')
local ctx = require('base.context')
local args = ...

if ctx.archiving and redis.call('EXISTS', Key.operation(args.id)) == 0 then Pruned.watch(args.id, args.filter) end
