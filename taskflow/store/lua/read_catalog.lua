#!lua flags=no-writes
-- Answers {the catalogues of registered workers, newest first; the last published entry of each name}.

local live = {}
for n, digest in ipairs(call('ZRANGE', P .. 'catalog:live', '0', '99', 'REV')) do
  live[n] = call('HGET', P .. 'catalog:documents', digest)
end
return { live, call('HVALS', P .. 'catalog') }
