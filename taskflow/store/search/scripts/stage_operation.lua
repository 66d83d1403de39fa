#!lua flags=allow-oom
-- Adds the blobs to the tasks of an operation that does not exist yet, which has `offset` items so far.
-- With `fields`, that is all of them, and it is now held. Of two requests with one id,
-- the first to end makes the operation.
local C = require('constants')
local Key = require('base.keys')
local ctx = require('base.context')
local refuse = require('base.refuse')
local call = redis.call
local args, blobs = ...

local key, upload = Key.operation(args.id), Key.operation_tasks(args.upload)
if call('EXISTS', key) == 1 then return call('UNLINK', upload) end

local length = call('LLEN', upload)
if length < args.offset then refuse('unavailable', 'the store lost the chosen tasks; nothing was done') end
if length == args.offset and blobs[1] then call('RPUSH', upload, unpack(blobs)) end
call('EXPIRE', upload, C.HELD_SECONDS + 60)
if not args.fields then return end

if call('EXISTS', upload) == 1 then call('RENAME', upload, Key.operation_tasks(args.id)) end
call('HSET', key, 'status', 'held', 'created_at', ctx.now_text, unpack(args.fields))
call('EXPIRE', key, C.HELD_SECONDS)
call('EXPIRE', Key.operation_pruned(args.id), C.HELD_SECONDS + 60)
