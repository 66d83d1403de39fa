#!lua flags=allow-oom
-- Sets or removes limits from one source. `limits` holds those in force: an operator's, else the code's.
-- After a change it looks through the running tasks, and answers where to go on with that, or false.

local BATCH = 500

local source = P .. 'limits:' .. args.source
for name, rule in pairs(args.changes) do
  if args.source == 'operator' and call('HEXISTS', source, name) == 0 then
    if rule and call('HLEN', source) >= 1000 then refuse('invalid', 'at most 1,000 limits can be set', 'name') end
    if not rule and call('HEXISTS', P .. 'limits', name) == 1 then
      refuse('wrong_state', 'the limit ' .. name .. ' comes from code: override it, or remove it there')
    end
    if not rule then refuse('not_found', 'no limit is named ' .. name) end
  end
end

local after = args.after
for name, rule in pairs(args.changes) do
  if rule then call('HSET', source, name, rule) else call('HDEL', source, name) end
  local in_force = call('HGET', P .. 'limits:operator', name) or call('HGET', P .. 'limits:code', name)
  if in_force ~= call('HGET', P .. 'limits', name) then
    if in_force then call('HSET', P .. 'limits', name, in_force) else call('HDEL', P .. 'limits', name) end
    Graph.add_chore('stir', 'lanes:' .. name)
    after = '0'
  end
end
if not after then return false end

local running = call('ZRANGE', P .. 'running', '(' .. after, '+inf', 'BYSCORE', 'LIMIT', '0', int(BATCH), 'WITHSCORES')
for i = 1, #running, 2 do
  local task = Task.load_some(running[i], { 'status', 'name', 'limit', 'key', 'lane', 'token', 'version' })
  if task then Limits.adopt(task) end
end
return #running == 2 * BATCH and int(running[#running])
