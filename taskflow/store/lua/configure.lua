#!lua flags=allow-oom
-- Stores a setting on which every process must agree.

call('HSET', META, args.field, args.value)
