#!lua flags=no-writes
-- Answers {one workflow, or a page of them; the next cursor or false}.

local function row(id) return { id, call('HGETALL', P .. 'workflow:' .. id) } end

if args.id then
  local found = row(args.id)
  if #found[2] == 0 then refuse('not_found', 'no workflow has the id ' .. args.id) end
  return { { found }, false }
end
return Paging.read('workflows', row)
