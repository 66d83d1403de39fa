#!lua flags=no-writes
-- Answers the fields of the dependencies that have these labels, or of the first few of them if they
-- are large: the result, and what says which of its values are secret. False for an unknown label.
local C = require('constants')
local Key = require('base.keys')
local Payloads = require('tasks.payloads')
local call = redis.call
local args = ...

local FIELDS = { 'status', 'name', 'result', 'redact', 'meta', 'callback_url', 'former_secrets' }

local rows, bytes = {}, 0
for n, id in ipairs(call('HMGET', Key.upstream(args.id), unpack(args.labels))) do
  if bytes > C.SCRIPT_BYTES / 2 then break end
  rows[n] = id and {}
  local values = id and call('HMGET', Key.task(id), unpack(FIELDS)) or {}
  if values[1] == 'completed' then
    local payload = Payloads.read(Key.task(id)) or ''
    rows[n] = { 'payload', payload, 'catalog_redact', call('HGET', Key.catalog_redact, values[2] or '') or '' }
    bytes = bytes + #payload
    for i, value in ipairs(values) do
      table.insert(rows[n], FIELDS[i])
      table.insert(rows[n], value or '')
      bytes = bytes + #(value or '')
    end
  end
end
return rows
