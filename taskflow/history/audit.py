"""The table of audit records."""

import re
from collections.abc import Sequence
from datetime import datetime

import pydantic_core

from taskflow.core.times import from_micros, to_micros
from taskflow.history.connect import Connection
from taskflow.store.integrations.archive import AuditRecord

_INSERT = """
INSERT INTO taskflow.audit (tenant, at, sequence, record)
SELECT %s, * FROM unnest(%s::timestamptz[], %s::bigint[], %s::text[]::json[])
ON CONFLICT DO NOTHING
"""
_SELECT = """
SELECT at, sequence, record FROM taskflow.audit
WHERE tenant = %s AND (at, sequence) < (%s::timestamptz, %s::bigint) AND at >= %s
  AND record::text LIKE ALL (%s::text[])
  AND (%s OR record::text NOT LIKE '%%"task_ids":%%' OR record::text NOT LIKE '%%"target":"op\\_%%')
ORDER BY at DESC, sequence DESC LIMIT %s
"""


def write(connection: Connection, tenant: str, records: Sequence[AuditRecord]) -> None:
    """Records that are there already are left as they are."""
    if records:
        times, sequences = zip(*(_position(each.id) for each in records), strict=True)
        documents = [pydantic_core.to_json(each.record).decode() for each in records]
        connection.execute(_INSERT, (tenant, list(times), list(sequences), documents))


def read(
    connection: Connection,
    tenant: str,
    before: str | None,
    oldest: str,
    words: Sequence[str],
    limit: int,
    with_steps: bool = False,
) -> list[AuditRecord]:
    """Those that hold all of `words`, newest first, from just below the stream id `before`.

    The steps of operations are left out, unless `with_steps`.
    """
    position = _position(before) if before else ("infinity", 0)
    values = (tenant, *position, _position(oldest)[0], [*map(_pattern, words)], with_steps, limit)
    return [
        AuditRecord(f"{to_micros(at) // 1000}-{sequence}", record)
        for at, sequence, record in connection.execute(_SELECT, values)
    ]


def _pattern(word: str) -> str:
    written = pydantic_core.to_json(word).decode()[1:-1]
    return "%" + re.sub(r"[\\%_]", r"\\\g<0>", written) + "%"


def _position(stream_id: str) -> tuple[datetime, int]:
    milliseconds, _, sequence = stream_id.partition("-")
    return from_micros(int(milliseconds) * 1000), int(sequence)
