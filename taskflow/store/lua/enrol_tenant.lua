#!lua flags=allow-oom
-- Lists a tenant in the directory, for the scheduler to serve.

call('ZADD', P .. 'tenants', '0', args.name)
