#!lua
-- Adds a chunk to a submission that nothing reads until submit.lua commits it.
-- An abandoned stage expires. Blobs: the chunk's header, then its payloads.

if Intake.earlier_answer() then return end
local key = P .. args.stage
if call('LLEN', key) ~= args.offset then return end

Intake.check(cjson.decode(blob(1)))
Intake.check_room(nil, args.size)
call('RPUSH', key, unpack(ARGV, 2))
call('EXPIRE', key, '600')
