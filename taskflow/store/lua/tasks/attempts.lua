-- How attempts end.
--
-- A claim is a ticket, `id:sequence`, in its worker's set. The ticket, and any share of a limit,
-- stay until the handler has really stopped, which may be after the attempt's outcome is recorded.
local Blobs = require('tasks.blobs')
local Buffer = require('base.buffers')
local C = require('constants')
local Key = require('base.keys')
local Life = require('tasks.lifecycle')
local Limits = require('limits.lanes')
local Stats = require('server.stats')
local Task = require('tasks.record')
local Unique = require('tasks.unique')
local Waits = require('durable.waits')
local ctx = require('base.context')
local call_with_all = require('base.commands').call_with_all
local group_of = require('base.group_of')
local int = require('base.text').int
local split = require('base.text').split
local call = redis.call

local Attempt = {}

-- A loss after these uses a retry.
local FREE_LOSSES = 4

local function record(task, outcome, failure, ...)
  local number = tonumber(task.attempt) or 1
  local worker = split(task.token or ':') or ''
  local release = failure and call('HGET', Key.worker(worker), 'release')
  local entry = '{"number":' .. number .. ',"worker_id":' .. cjson.encode(worker)
    .. (release and ',"release":' .. cjson.encode(release) or '')
    .. ',"started_at":' .. (task.began_at or task.started_at) .. ',"finished_at":' .. ctx.now_text
    .. ',"outcome":"' .. outcome .. '","error":' .. (failure and failure.full or 'null') .. '}'
  Task.save(task, 'attempt:' .. number, entry, ...)
  if task.began_at then Task.save(task, 'began_at', '') end
  if number > C.KEPT_ATTEMPTS + 1 then call('HDEL', task.hash, 'attempt:' .. (number - C.KEPT_ATTEMPTS)) end
end

local function backoff(task, retry)
  local base, factor, most = string.match(task.backoff or C.DEFAULT_BACKOFF, '(%S+) (%S+) (%S+)')
  if tonumber(base) == 0 then return 0 end
  local jitter = (task.created_at % 1e6 * 7919 + ctx.now % 1e6) % 1000 / 10000
  return math.min(base * factor ^ (retry - 1), tonumber(most)) * (1 + jitter) * 1e6
end

local function requeue(task, event, delay, ...)
  -- It gave its key up when it started. One that others depend on must run even so.
  local holder = task.unique and task.unique_while == 'pending' and Unique.take(task)
  if holder and (tonumber(task.needed_by) or 0) == 0 then return Life.supersede(task, holder) end
  Task.move(task, 'pending', event, 'wait', '', 'progress', '', ...)
  if delay then Task.save(task, 'run_at', int(ctx.now + delay)) end
  task.keeps_turn = true
  Life.place(task, not delay)
end

local function use_retry(task, report)
  local retry = (task.retries or 0) + 1
  if report.permanent or retry > tonumber(task.max_retries or C.DEFAULT_MAX_RETRIES) then
    Life.dead_letter(task, report.failure)
  else
    Stats.total('retried')
    requeue(task, 'retrying', math.max(backoff(task, retry), report.delay or 0), 'retries', int(retry))
  end
end

local function fail(task, outcome, report, duration)
  if Task.is_element(task) then
    local size = (report.whole_batch or outcome == 'timeout') and tonumber(task.batch) or 1
    if size > 1 then
      -- Nobody knows whose fault it was, so they run again in halves until it is one's alone.
      record(task, 'released', report.failure)
      return requeue(task, 'released', nil, 'batch_max', int(math.ceil(size / 2)))
    end
  end
  record(task, outcome, report.failure, 'error', report.failure.brief, 'execution', int(duration))
  Stats.attempt(task, 'errors', duration)
  if outcome == 'timeout' then Stats.count(task.name, 'timeouts') end
  use_retry(task, report)
end

-- One function for each `Ending` in claims.py but `completed`.
local Ending = {}

function Ending.error(task, report, duration) fail(task, 'error', report, duration) end

function Ending.permanent(task, report, duration)
  report.permanent = true
  fail(task, 'error', report, duration)
end

function Ending.timeout(task, report, duration)
  fail(task, 'timeout', report, duration)
end

function Ending.released(task, report)
  record(task, 'released', report.failure)
  requeue(task, 'released', (report.delay or 0) > 0 and report.delay)
end

function Ending.lost(task, report)
  local losses = (task.losses or 0) + 1
  record(task, 'lost', report.failure, 'error', report.failure.brief, 'losses', int(losses))
  Stats.total('lost')
  -- A lease that ran out says nothing of the task. The last crash must be one that it did not share.
  if report.is_crash or not report.in_company then Task.save(task, 'crashes', int((task.crashes or 0) + 1)) end
  if not report.in_company and tonumber(task.crashes) > C.LOSSES_BEFORE_ISOLATION then
    Life.dead_letter(task, report.failure)
  elseif losses > FREE_LOSSES then
    use_retry(task, report)
  else
    requeue(task, 'lost')
  end
end

local function unstart(task, delay, ...)
  requeue(task, 'released', delay, 'attempt', int((task.attempt or 1) - 1), 'token', '', 'started_at', '', ...)
end

function Ending.unstarted(task) unstart(task) end

-- The delay grows with the task's age, so that neither a deploy nor a long wait costs much.
function Ending.deferred(task, report)
  unstart(task, math.max(1e6, math.min((ctx.now - task.created_at) / 4, 15e6)), 'note', report.note or '')
end

-- What the task `awaits`, when it must wake at the latest, and which signals wake it sooner.
-- Nil if one of its waits is over already.
local function awaited(task, keys)
  local awaits, deadline, names = 'time', nil, {}
  for _, key in ipairs(keys) do
    local wait = Waits.get(task.id, key)
    if not wait or Waits.is_ready(task.id, wait) then return nil, nil, {} end
    if wait.deadline then deadline = math.min(deadline or math.huge, tonumber(wait.deadline)) end
    names[#names + 1] = wait.name
    awaits = names[1] and 'signal' or wait.prefix and 'children' or awaits
  end
  return awaits, deadline, names
end

-- It has started, so it cannot expire, and a key that it gave up on starting stays given up.
function Ending.suspended(task, report)
  local awaits, deadline, names = awaited(task, report.waits)
  if task.unique_while == 'pending' then Task.save(task, 'unique', '') end
  Task.move(task, 'pending', 'suspended', 'wait', '', 'token', '', 'attempt', int((task.attempt or 1) - 1),
    'resumes', int((task.resumes or 0) + 1), 'awaits', awaits or '', 'run_at', deadline and int(deadline) or '',
    'signals', table.concat(names, ' '), 'expires', '', 'expires_at', '', 'losses', '', 'crashes', '')
  if not task.began_at then Task.save(task, 'began_at', task.started_at) end
  task.keeps_turn = true
  Life.place(task)
end

local function return_ticket(id, token, lane)
  local ids = group_of(ctx.kept('returned_tickets'), token)
  ids[#ids + 1] = id
  if lane then
    local worker, sequence = split(token)
    call('HDEL', Key.shares(worker), id .. ':' .. sequence)
    Limits.count_running(lane, -1)
  end
end

-- The handler of an attempt whose outcome is already recorded has stopped.
local function handler_stopped(task, id, token)
  local worker, sequence = split(token)
  local ticket = id .. ':' .. sequence
  call('SREM', Key.revoked(worker), ticket)
  return_ticket(id, token, call('HGET', Key.shares(worker), ticket))
  if task and task.lingering == token then
    Task.save(task, 'lingering', '')
    if task.status == 'pending' and task.wait == 'thread' then Life.place(task) end
  end
end

-- Whether a registered worker has the ticket that goes with this token.
function Attempt.is_held(id, token)
  local worker, sequence = split(token or ':')
  return call('ZSCORE', Key.leases, worker) and call('SISMEMBER', Key.claims(worker), id .. ':' .. sequence) == 1
end

function Attempt.report(id, token, ending, duration, report, result)
  local task = Task.load(id)
  local lingering = report and report.lingering
  if not Task.holds_token(task, token) then
    if not task and Life.forget_orphan(id, 'running') then Buffer.index(Key.running, id, false) end
    if not lingering then handler_stopped(task, id, token) end
    if task and task.status == 'running' and not Attempt.is_held(id, task.token) then
      -- Its token names nobody, so no report would ever end it.
      task.damage = 'token'
      Life.dead_letter_damaged(task)
    end
    return
  end

  if lingering then
    Task.save(task, 'lingering', token)
  else
    return_ticket(id, token, task.lane)
  end
  if task.lane then Task.save(task, 'lane', '') end
  if ending == 'completed' then
    if report then Task.save(task, 'redact', report.redact) end
    Stats.attempt(task, 'completed', duration)
    Blobs.keep(id, task.hash, 'result', result)
    Life.finish(task, 'completed', 'result', result, 'execution', int(duration))
  else
    Ending[ending](task, report, duration)
  end
end

-- For a task that is pending, running or dead.
function Attempt.cancel(task, note)
  if task.status == 'running' then
    local worker, sequence = split(task.token or ':')
    call('SADD', Key.revoked(worker), task.id .. ':' .. sequence)
    record(task, 'cancelled', nil, 'lane', '')
  else
    Life.unplace(task)
  end
  Life.finish(task, 'cancelled', 'note', note or '')
end

-- Uses up `ids`.
function Attempt.return_tickets(token, ids)
  local worker, sequence = split(token)
  local suffix = ':' .. sequence
  for n = 1, #ids do ids[n] = ids[n] .. suffix end
  call_with_all('SREM', Key.claims(worker), ids)
end

function Attempt.flush()
  local returned = ctx.state.returned_tickets
  if not returned then return end
  ctx.state.returned_tickets = nil
  for token, ids in pairs(returned) do Attempt.return_tickets(token, ids) end
end

return Attempt
