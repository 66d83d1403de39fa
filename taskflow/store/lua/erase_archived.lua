#!lua flags=allow-oom
-- Notes pruned tasks as changed. As they are not here, the archiver will delete their rows.

if meta[4] ~= '1' then refuse('wrong_state', args.id .. ' is only in history, which is turned off') end
for _, created_at in ipairs(args.lives) do Archive.note({ id = args.id, created_at = created_at }) end
