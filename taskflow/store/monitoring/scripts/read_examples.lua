#!lua flags=no-writes
-- Answers {the fields by which to compare each of the first of `ids`, how many of the ids that covers}.
-- A task with a large payload or result comes without either, and is marked `large`.
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local read = require('base.commands').read
local call = redis.call
local args = ...

local LARGE_BYTES, MOST_SENT_BYTES = 16 * 1024, 1024 * 1024
local FIELDS = {
  'status', 'name', 'created_at', 'finished_at', 'token', 'error', 'meta', 'callback_url', 'redact', 'former_secrets',
}

local rows, sent = {}, 0
for n, id in ipairs(args.ids) do
  if sent > MOST_SENT_BYTES then return { rows, n - 1 } end
  local key = Key.task(id)
  local task = read(key, FIELDS)
  if task.status == args.status then
    if call('HSTRLEN', key, 'payload') + call('HSTRLEN', key, 'result') > LARGE_BYTES then
      task.large = '1'
    else
      task.payload, task.result = Payloads.read(key), call('HGET', key, 'result')
    end
    task.catalog_redact = call('HGET', Key.catalog_redact, task.name or '')
    local fields = {}
    for name, value in pairs(task) do
      if value and value ~= '' then
        fields[#fields + 1] = name
        fields[#fields + 1] = value
        sent = sent + #value
      end
    end
    rows[#rows + 1] = { id, fields }
  end
end
return { rows, #args.ids }
