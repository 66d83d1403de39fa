#!lua flags=no-writes
-- Walks one of the audit log's streams backwards, for a bounded stretch.
-- Answers {up to `count` entries that hold all of `words`, the id to go on from or false}.
local Key = require('base.keys')
local int = require('base.text').int
local args = ...

local STRETCH = args.stream == 'audit_tasks' and 250 or 1000

local needles = {}
for n, word in ipairs(args.words) do needles[n] = string.sub(cjson.encode(word), 2, -2) end

local function holds_all(record)
  for _, needle in ipairs(needles) do
    if not string.find(record, needle, 1, true) then return false end
  end
  return true
end

local most = needles[1] and STRETCH or math.min(args.count, STRETCH)
local entries = redis.call('XREVRANGE', Key[args.stream], args.before and '(' .. args.before or '+', args.oldest,
  'COUNT', int(most))
local found = {}
for _, entry in ipairs(entries) do
  if holds_all(entry[2][2]) then found[#found + 1] = entry end
  if #found == args.count then return { found, entry[1] } end
end
return { found, #entries == most and entries[most][1] }
