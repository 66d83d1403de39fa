#!lua flags=allow-oom
-- Sets or lifts the cap on pending tasks. `Intake.check_room` enforces it.

if args.most then call('HSET', META, 'max_pending', args.most) else call('HDEL', META, 'max_pending') end
