#!lua flags=no-writes
-- Answers {pending tasks, their cap}.

return { call('HGET', P .. 'metrics', 'pending'), call('HGET', META, 'max_pending') }
