-- Which group a dead letter joins.
--
-- A failure comes with a `family`, for all that must be equal, and a `template`, its message with `*`
-- for each value that the worker could tell. A worker sees one message, so it cannot tell `ann` in
-- `no such user ann`. Here, as in Drain, a place where a family's templates keep differing becomes `*`.
local Archive = require('server.archive')
local Key = require('base.keys')
local Task = require('tasks.record')
local ctx = require('base.context')
local int = require('base.text').int
local call = redis.call

local Grouping = {}

local ANY = '*'
-- Fewer different words in one place are more likely reasons than values.
local VARIANTS = 5
-- These bound the work for one dead letter.
local RECENT_GROUPS, MOST_RELATIVES, MOST_MOVED = 100, 16, 10

local function words_of(template)
  local words = {}
  for word in string.gmatch(template, '%S+') do words[#words + 1] = word end
  return words
end

local function stored_words(group)
  local templates = ctx.kept('templates')
  if not templates[group] then
    local is_read, cause = pcall(cjson.decode, call('HGET', Key.dlq_causes, group))
    templates[group] = words_of(is_read and type(cause) == 'table' and tostring(cause.message) or '')
  end
  return templates[group]
end

-- Most words are the same, and no two in a row differ, as they would in another phrase.
local function is_near(words, others)
  local differences, last = 0, nil
  for i, word in ipairs(words) do
    if word ~= others[i] then
      if last == i - 1 and word ~= ANY and others[i] ~= ANY then return false end
      differences, last = differences + 1, word ~= ANY and others[i] ~= ANY and i or nil
    end
  end
  return #words == #others and differences <= math.max(1, #words / 2)
end

local function near_groups(prefix, words)
  local near, looked_at = {}, 0
  for _, group in ipairs(call('ZRANGE', Key.dlq_groups, '0', int(RECENT_GROUPS - 1), 'REV')) do
    if string.find(group, prefix, 1, true) == 1 then
      if is_near(words, stored_words(group)) then near[#near + 1] = group end
      looked_at = looked_at + 1
      if looked_at == MOST_RELATIVES then break end
    end
  end
  return near
end

-- Numbers do not count, since those that are left could be statuses.
local function varies(place, words, near)
  local seen, count = { [words[place]] = true }, 1
  for _, group in ipairs(near) do
    local word = stored_words(group)[place]
    if word == ANY then return true end
    if not seen[word] and not string.find(word, '^%d+$') then seen[word], count = true, count + 1 end
  end
  return count >= VARIANTS
end

local function covers(words, others)
  for i, word in ipairs(words) do
    if word ~= ANY and word ~= others[i] then return false end
  end
  return true
end

function Grouping.add(id, group, failed_at, cause)
  call('ZADD', Key.dlq_group(group), failed_at, id)
  call('ZADD', Key.dlq_groups, 'GT', failed_at, group)
  call('HSETNX', Key.dlq_causes, group, cause)
end

function Grouping.remove(id, group)
  call('ZREM', Key.dlq_group(group), id)
  if call('EXISTS', Key.dlq_group(group)) == 0 then
    call('ZREM', Key.dlq_groups, group)
    call('HDEL', Key.dlq_causes, group)
  end
end

-- A large group stays as it is: one word that fails so often is worth seeing by itself.
local function absorb(from, group, cause)
  local members = call('ZRANGE', Key.dlq_group(from), '0', int(MOST_MOVED), 'WITHSCORES')
  if #members > 2 * MOST_MOVED then return end
  for i = 1, #members, 2 do
    local task = Task.load(members[i])
    if task then
      Grouping.remove(task.id, from)
      Grouping.add(task.id, group, members[i + 1], cause)
      Task.save(task, 'group', group)
      Archive.note(task)
    end
  end
end

-- Gives the group's name, and its cause as it is stored.
function Grouping.choose(name, failure)
  local prefix = name .. '-' .. failure.family
  local function group_for(template)
    return prefix .. string.sub(redis.sha1hex(template), 1, 8),
      cjson.encode({ error_type = failure.type, message = template })
  end

  local group, cause = group_for(failure.template)
  if call('HEXISTS', Key.dlq_causes, group) == 1 then return group, cause end

  local words = words_of(failure.template)
  local near = near_groups(prefix, words)
  for place = 1, near[1] and #words or 0 do
    if varies(place, words, near) then words[place] = ANY end
  end
  group, cause = group_for(table.concat(words, ' '))
  for _, other in ipairs(near) do
    if other ~= group and covers(words, stored_words(other)) then absorb(other, group, cause) end
  end
  return group, cause
end

return Grouping
