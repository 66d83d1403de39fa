-- The name of every key. `Key.created` is a key of the calling tenant, and `Key.task(id)` fills in
-- a `*`. docs/storage.md says what each holds.
local ctx = require('base.context')

local NAMES = {
  meta = 'meta', named = '*',
  task = 'task:*', logs = 'logs:*', steps = 'steps:*', created = 'created', running = 'running',
    finished = 'finished', retry_queue = 'retry_queue', unique = 'unique', idempotency = 'idempotency:*',
  outputs = 'outputs:*', reports = 'reports:*', emitted = 'emitted:*',
  queue = 'queue:*', depths = 'depths', paused = 'paused', wake = 'wake:*', ready = 'ready:*', aside = 'aside',
    turns = 'turns:*', sizes = 'sizes:*', expiries = 'expiries',
  index = 'index:*', index_blocks = 'index:blocks', index_log = 'index:log',
  operation = 'operation:*', operation_tasks = 'operation:*:tasks', operations = 'operations',
    operation_pruned = 'operation:*:pruned', deletions = 'operations:deleting',
  dlq = 'dlq', dlq_group = 'dlq:group:*', dlq_groups = 'dlq:groups', dlq_causes = 'dlq:causes',
    former_dlq = 'dlq:former',
  workflow = 'workflow:*', workflow_tasks = 'workflow:*:tasks', workflows = 'workflows', upstream = 'upstream:*',
    children = 'children:*', followers = 'followers:*', pins = 'pins:*',
  timeline = 'timeline:*', waits = 'waits:*', signals = 'signals:*', calls = 'calls:*', failures = 'failures:*',
  blobs = 'blobs', blob_places = 'blobs:places', blobs_of = 'blobs:of:*', blobs_changed = 'blobs:changed',
    blobs_unused = 'blobs:unused',
  deferred = 'deferred', deferred_of_kind = 'deferred:kind:*',
    stage_repeats = '*:repeats', stage_committed = '*:committed', turn = 'turn:*',
  limits = 'limits', limits_from = 'limits:*', limit_usage = 'limits:usage', lanes = 'lanes', lanes_of = 'lanes:*',
    lane_timers = 'lane_timers', held = 'held:*', admitted = 'admitted:*', spent = 'spent:*',
    turns_given = 'turns_given:*', admissions = 'admissions:*', limit_versions = 'limits:versions',
  worker = 'worker:*', claims = 'worker:*:claims', shares = 'worker:*:shares', revoked = 'worker:*:revoked',
    workers = 'metrics:workers', leases = 'metrics:workers:alive', lost_workers = 'metrics:workers:lost',
    beats = 'worker:*:beats', http_workers = 'metrics:workers:http', inbox = 'inbox',
  catalog = 'catalog', catalog_live = 'catalog:live', catalog_users = 'catalog:users',
    catalog_documents = 'catalog:documents', catalog_names = 'catalog:names:*', catalog_queues = 'catalog:queues',
    catalog_queues_of = 'catalog:queues:*', catalog_features = 'catalog:features:*', catalog_redact = 'catalog:redact',
    catalog_http = 'catalog:http',
  schedule = 'schedule:*', schedules = 'schedules', schedules_due = 'schedules:due',
    schedule_apps = 'schedules:apps', schedule_releases = 'schedules:releases',
    schedule_documents = 'schedules:documents', schedule_workers = 'schedules:workers',
  metrics = 'metrics', events = 'events', stats = 'stats', stats_by_minute = 'stats:minute:*',
    stats_by_hour = 'stats:hour:*', recent_stats = 'stats:recent', releases = 'releases',
  alerts = 'alerts', alerts_due = 'alerts:due', alert = 'alert:*', alert_events = 'alert:*:events',
    alert_outbox = 'alert:*:outbox',
  outboxes = 'outboxes', outbox_backlog = 'outboxes:*', outbox_receipt = 'outbox:*', outbox_repeat = 'repeat:*',
  tenants = 'tenants', credential = 'credential:*', sessions = 'sessions:*', api_keys = 'keys',
    api_keys_of = 'keys:of:*', api_key_digests = 'keys:digests', api_key_uses = 'keys:used',
  audit = 'audit', audit_refusals = 'audit:refusals', audit_ration = 'audit:ration:*', audit_actions = 'audit:actions',
    audit_tasks = 'audit:tasks',
  archive = 'archive', archive_changes = 'archive:changed', ai_usage = 'ai:usage', ai_usage_on = 'ai:usage:*',
    replies = 'replies:*', replies_waiting = 'replies:*:waiting', replies_ready = 'replies:*:ready',
    revocations = 'revocations:*',
}

local Key = setmetatable({}, {
  __index = function(known, name)
    local head, tail = string.match(ctx.prefix .. NAMES[name], '^([^*]*)%*(.*)$')
    if not head then
      known[name] = ctx.prefix .. NAMES[name]
    else
      known[name] = function(part) return head .. part .. tail end
    end
    return known[name]
  end,
})

local prefix
ctx.on_start(function()
  if prefix == ctx.prefix then return end
  prefix = ctx.prefix
  for name in pairs(Key) do Key[name] = nil end
end)

return Key
