CREATE TABLE taskflow.audit (
    tenant   text NOT NULL,
    -- Together, the record's id in its Redis stream.
    at       timestamptz NOT NULL,
    sequence bigint NOT NULL,
    record   json NOT NULL,
    PRIMARY KEY (tenant, at, sequence)
);
