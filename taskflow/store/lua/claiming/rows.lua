-- How claims are told to a worker. `claims_from` in claims.py reads them.
--
-- Claims that follow each other share a row, while they differ only in what each adds to it:
--
--   name, priority, version, ready_at, unusual fields as JSON      once
--   id, payload, created_at, fairness key                          for each claim
--
-- What is absent or has its default is false. Only claims that completions.lua can end have a version.
local Payloads = require('tasks.payloads')

local Rows = {}

local function unusual(task, attempt)
  if attempt == '1' and not (task.timeout or task.selector or task.max_retries or task.scheduled_for or task.trace
    or task.redact or task.resumes or task.result_marker) then
    return false
  end
  return cjson.encode({
    attempt = tonumber(attempt), timeout = task.timeout, selector = task.selector,
    retries = task.retries, max_retries = task.max_retries, losses = task.losses, trace = task.trace,
    redact = task.redact, scheduled_for = task.scheduled_for, resumes = task.resumes,
    result_marker = task.result_marker,
  })
end

-- For a task that is known to belong in this row.
function Rows.extend(row, task)
  local n = #row
  row[n + 1], row[n + 2], row[n + 3], row[n + 4] = task.id, Payloads.of(task), task.created_at, task.fair_key or false
end

-- Gives the row that it went in.
function Rows.add(rows, task, attempt, version)
  local priority, ready_at, fields = task.priority or false, task.ready_at or false, unusual(task, attempt)
  local row = rows[#rows]
  if not (row and row[1] == task.name and row[2] == priority and row[3] == version and row[4] == ready_at
    and row[5] == fields) then
    row = { task.name, priority, version, ready_at, fields, nil, nil, nil, nil }
    rows[#rows + 1] = row
  end
  Rows.extend(row, task)
  return row
end

return Rows
