#!lua flags=allow-oom
-- Sets or removes limits from one source. `limits` holds those in force: an operator's, else the code's.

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

for name, rule in pairs(args.changes) do
  if rule then call('HSET', source, name, rule) else call('HDEL', source, name) end
  local in_force = call('HGET', P .. 'limits:operator', name) or call('HGET', P .. 'limits:code', name)
  if in_force ~= call('HGET', P .. 'limits', name) then
    if in_force then call('HSET', P .. 'limits', name, in_force) else call('HDEL', P .. 'limits', name) end
    Graph.add_chore('stir', 'lanes:' .. name)
  end
end
