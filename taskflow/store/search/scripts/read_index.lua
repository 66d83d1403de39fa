#!lua flags=no-writes
-- Reads the blocks that may hold a match, from the one that covers `until` down to `since`.
-- A match has one of `states`, each of `values`, and a term of each list in `required`.
-- Answers {the blocks, the `until` to go on with or false}. A block is {its bound, its highest stamp, its
-- states, stamps and ends, the slots that only a hint speaks for, then the slots that have each value, and
-- any term of each list in `required` and `optional`}. Stamps and ends come only if asked for, or if
-- they are needed to tell which of its tasks match.
local Index = require('search.index')
local Key = require('base.keys')
local Postings = require('search.postings')
local int = require('base.text').int
local call = redis.call
local args = ...

local MOST_BLOCKS = 500

local fields, clauses = { 'states', 'highest', 'span' }, {}
local places = {}

local function place_of(field)
  if not places[field] then fields[#fields + 1], places[field] = field, #fields + 1 end
  return places[field]
end

local function add_clause(terms, is_value)
  local clause = {}
  for n, term in ipairs(terms) do
    local digest = Index.digest(term, is_value)
    local bucket, rest = string.sub(digest, 1, 1), string.sub(digest, 2)
    clause[n] = { rest = rest, bucket = place_of(bucket), hints = is_value and place_of(bucket .. '?') }
  end
  clauses[#clauses + 1] = clause
end

for _, value in ipairs(args.values) do add_clause({ value }, true) end
for _, terms in ipairs(args.required) do add_clause(terms) end
for _, terms in ipairs(args.optional) do add_clause(terms) end

local function has_state(states)
  for _, state in ipairs(args.states) do
    if string.find(states, state, 1, true) then return true end
  end
end

local function read_block(bound)
  local key = Key.index(bound)
  local stored = call('HMGET', key, unpack(fields))
  if not has_state(stored[1] or '') then return nil end
  local window, needs_ends = args.window, args.ends
  if window then
    local first, last = string.match(stored[3] or '', '(%d+) (%d+)')
    if not first or tonumber(first) > window[2] or tonumber(last) < window[1] then return nil end
    needs_ends = needs_ends or tonumber(first) < window[1] or tonumber(last) > window[2]
  end
  local block = { tonumber(bound), tonumber(stored[2]), stored[1], '', '', '' }
  for n, clause in ipairs(clauses) do
    local slots = ''
    for _, term in ipairs(clause) do
      local hinted = term.hints and Postings.hinted_in(stored[term.hints], term.rest) or ''
      slots, block[6] = slots .. Postings.slots_in(stored[term.bucket], term.rest) .. hinted, block[6] .. hinted
    end
    if slots == '' and n <= #args.values + #args.required then return nil end
    block[6 + n] = slots
  end
  local needs_stamps = args.stamps or block[6] ~= '' or block[1] < args.since or block[2] > args['until']
  if needs_stamps then block[4] = call('HGET', key, 'stamps') end
  if needs_ends then block[5] = call('HGET', key, 'ends') or '' end
  return block
end

local blocks = {}
local bounds = call('ZRANGE', Key.index_blocks, int(args['until']), '-inf', 'BYSCORE', 'REV', 'LIMIT', '0', MOST_BLOCKS)
for n, bound in ipairs(bounds) do
  blocks[#blocks + 1] = read_block(bound)
  if tonumber(bound) <= args.since then break end
  if #blocks == args.most or n == MOST_BLOCKS then return { blocks, int(bound - 1) } end
end
return { blocks, false }
