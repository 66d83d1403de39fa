#!lua flags=allow-oom
-- Turns history on or off for every process.

if args.on == (meta[4] == '1') then return end
if args.on then
  call('HSET', META, 'archive', '1')
  call('HSET', P .. 'archive', 'backfill', '0', 'checked_at', NOW)
else
  call('HDEL', META, 'archive')
  call('UNLINK', P .. 'archive', P .. 'archive:changed')
end
