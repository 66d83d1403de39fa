#!lua
-- Does what save_step.lua does, for the steps of several attempts. Blobs: each one's result and entry.
-- Answers 1 for each that is stored, and 0 for each that must go to save_step.lua, which is also the
-- one to judge a full store.
local C = require('constants')
local Key = require('base.keys')
local Waits = require('durable.waits')
local call, try = redis.call, redis.pcall
local args, blobs = ...

local function store(id, token, key, result, entry)
  local task = try('HMGET', Key.task(id), 'status', 'token')
  if task[1] ~= 'running' or task[2] ~= token then return 0 end
  if call('HSETNX', Key.steps(id), key, result) == 0 or Waits.note(id, entry) <= C.MAX_STEPS then return 1 end
  call('HDEL', Key.steps(id), key)
  call('RPOP', Key.timeline(id))
  return 0
end

local stored = {}
for n, step in ipairs(args.steps) do
  stored[n] = store(step[1], step[2], step[3], blobs[2 * n - 1], blobs[2 * n])
end
return stored
