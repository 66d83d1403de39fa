#!lua flags=no-writes
-- Answers {the depth and age of each list with ready work, paused queues, the catalogue's queues}.

local depths, rows = call('HGETALL', P .. 'depths'), {}
for i = 1, #depths, 2 do
  local head = call('LINDEX', P .. 'queue:' .. depths[i], '0')
  rows[#rows + 1] = { depths[i], tonumber(depths[i + 1]), head and now - select(2, split(head)) or 0 }
end
return { rows, call('SMEMBERS', P .. 'paused'), call('SMEMBERS', P .. 'catalog:queues') }
