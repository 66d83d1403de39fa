#!lua flags=allow-oom
-- Deletes a rule, with its events and whatever it had not delivered.

Alerts.target()
Alerts.empty_outbox(args.name)
call('HDEL', P .. 'alerts', args.name)
call('UNLINK', Alerts.key(args.name), Alerts.key(args.name, 'events'))
