#!lua flags=allow-oom
-- Stores a dashboard session. Even on a full Redis, since someone must sign in to clear it.

local MOST_SESSIONS = 100

local sessions, seconds = P .. 'sessions:' .. args.owner, int(args.seconds)
if not call('SET', P .. 'credential:' .. args.digest, cjson.encode(args.session), 'NX', 'EX', seconds) then
  return
end
if call('LPUSH', sessions, args.digest) > MOST_SESSIONS then
  call('DEL', P .. 'credential:' .. call('RPOP', sessions))
end
call('EXPIRE', sessions, seconds)
