#!lua flags=no-writes
-- Answers {the AI layer's counters since the store was created, today's}.

return { call('HGETALL', P .. 'ai:usage'), call('HGETALL', P .. 'ai:usage:' .. int(now / 864e8)) }
