#!lua flags=no-writes
-- Reads the blocks that may hold a match, from the one that covers `until` down to `since`.
-- A match has one of `states`, each of `values`, and a term of each list in `required`.
-- Answers {the blocks, the `until` to go on with or false}. A block is {the least and the most that its
-- stamps can be, its states, stamps and ends, the slots that only a hint speaks for, then the slots that have
-- each value, and any term of each list in `required` and `optional`}. Stamps and ends come only if asked
-- for, or if they are needed to tell which of its tasks match.
local Index = require('search.index')
local Key = require('base.keys')
local Postings = require('search.postings')
local int = require('base.text').int
local call, find = redis.call, string.find
local args = ...

local MOST_BLOCKS = 500

local fields, clauses = { 'states' }, {}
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

local states, window, since, needed = args.states, args.window, args.since, #args.values + #args.required
local key_of, slots_in, hinted_in = Key.index, Postings.slots_in, Postings.hinted_in
local span = window and place_of('span')

local function has_state(letters)
  for n = 1, #states do
    if find(letters, states[n], 1, true) then return true end
  end
end

-- Most blocks are passed over, so these are kept from one to the next.
local postings = {}

-- Fills `postings` and gives the hinted slots, unless the block lacks something.
local function read_postings(stored)
  local all_hinted = ''
  for n = 1, #clauses do
    local clause, slots = clauses[n], ''
    for t = 1, #clause do
      local term = clause[t]
      local found, hints = slots_in(stored[term.bucket], term.rest), stored[term.hints]
      if found ~= '' then slots = slots == '' and found or slots .. found end
      if hints then
        local hinted = hinted_in(hints, term.rest)
        slots, all_hinted = slots .. hinted, all_hinted .. hinted
      end
    end
    if slots == '' and n <= needed then return nil end
    postings[n] = slots
  end
  return all_hinted
end

-- `above` is the bound of the block that follows it, unless this is the first to be read.
local function read_block(bound, above)
  local key = key_of(bound)
  local stored = call('HMGET', key, unpack(fields))
  local hinted = has_state(stored[1] or '') and read_postings(stored)
  if not hinted then return nil end
  local needs_ends = args.ends
  if window then
    local first, last = string.match(stored[span] or '', '(%d+) (%d+)')
    if not first or tonumber(first) > window[2] or tonumber(last) < window[1] then return nil end
    needs_ends = needs_ends or tonumber(first) < window[1] or tonumber(last) > window[2]
  end
  local lowest, highest = tonumber(bound), above and above - 1 or tonumber(call('HGET', key, 'highest'))
  local needs_stamps = args.stamps or hinted ~= '' or lowest < since or highest > args['until']
  return {
    lowest, highest, stored[1], needs_stamps and call('HGET', key, 'stamps') or '',
    needs_ends and call('HGET', key, 'ends') or '', hinted, unpack(postings),
  }
end

local blocks, top = {}, int(args['until'])
local in_range = call('ZCOUNT', Key.index_blocks, '(' .. int(since), top) + 1
local count = math.min(in_range, MOST_BLOCKS)
local bounds = call('ZRANGE', Key.index_blocks, top, '-inf', 'BYSCORE', 'REV', 'LIMIT', '0', count)
for n = 1, #bounds do
  blocks[#blocks + 1] = read_block(bounds[n], bounds[n - 1])
  if n < in_range and (#blocks == args.most or n == MOST_BLOCKS) then return { blocks, int(bounds[n] - 1) } end
end
return { blocks, false }
