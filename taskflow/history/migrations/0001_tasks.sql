-- Documents are `json` and not `jsonb`, which refuses \u0000 and rewrites numbers and key order.
-- No text column holds anything but an id or a name.
CREATE TABLE taskflow.tasks (
    tenant        text NOT NULL,
    task_id       text NOT NULL,
    created_at    timestamptz NOT NULL,
    name          text NOT NULL,
    type          text NOT NULL,
    queue         text NOT NULL,
    priority      text NOT NULL,
    status        text NOT NULL,
    started_at    timestamptz,
    finished_at   timestamptz,
    execution_ms  double precision,
    retries       integer NOT NULL,
    workflow_id   text,
    payload_bytes integer NOT NULL,
    meta          json NOT NULL,
    payload       json NOT NULL,
    result        json NOT NULL,
    error         json NOT NULL,
    attempts      json NOT NULL,
    logs          json NOT NULL,
    -- The task's other fields, as the REST API names them.
    details       json NOT NULL,
    -- A caller's own id may be used again once its task is pruned.
    PRIMARY KEY (tenant, task_id, created_at)
);

CREATE INDEX tasks_by_creation ON taskflow.tasks (tenant, created_at);
