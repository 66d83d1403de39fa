#!lua flags=no-writes
-- Answers false with history off; else {whether the last pass failed, the time since it, how many
-- tasks wait, for how long the oldest has}.

if meta[4] ~= '1' then return false end

local state = read(P .. 'archive', { 'failing', 'checked_at' })
local oldest = call('ZRANGE', P .. 'archive:changed', '0', '0', 'WITHSCORES')[2]
return {
  state.failing,
  now - (state.checked_at or 0),
  call('ZCARD', P .. 'archive:changed'),
  oldest and math.max(0, now - oldest) or 0,
}
