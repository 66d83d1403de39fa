"""Finding tasks. Filters that have no index look at a bounded stretch for each page."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from taskflow.core.bounds import SCRIPT_TASKS
from taskflow.core.models import Priority, Status, TaskPage, TaskSummary
from taskflow.core.times import to_micros
from taskflow.store import records
from taskflow.store.calls import Op, Script, pairs
from taskflow.store.paging import check_page

_SCRIPTS_PER_PAGE = 4


@dataclass(frozen=True, slots=True)
class Filter:
    status: Status | None = None
    # A name, a type as sent, or the part of a name before its dot.
    type: str | None = None
    queue: str | None = None
    priority: Priority | None = None
    since: datetime | None = None
    until: datetime | None = None
    meta: dict[str, str] | None = None
    # Text in the id, name, payload or error. Only ASCII letters match in either case.
    text: str | None = None
    group: str | None = None

    def needles(self) -> dict[str, Any]:
        """`meta` and `text` as they stand in stored JSON, which a search does not decode."""
        return {
            "meta": [_as_stored({key: value}) for key, value in (self.meta or {}).items()],
            "text": self.text and _as_stored(self.text),
        }


def find(wanted: Filter, limit: int = 50, cursor: str | None = None) -> Op[TaskPage]:
    """Newest first; dead letters by when they failed."""
    check_page(limit, cursor)
    filters = {
        "status": "failed" if wanted.group else wanted.status,
        "type": wanted.type,
        "queue": wanted.queue,
        "priority": wanted.priority,
        "since": wanted.since and to_micros(wanted.since),
        "before": wanted.until and to_micros(wanted.until),
        "group": wanted.group,
        **wanted.needles(),
    }
    args = {name: value for name, value in filters.items() if value is not None}
    items: list[TaskSummary] = []
    scanned = 0
    for _ in range(_SCRIPTS_PER_PAGE):
        page = {"limit": min(limit - len(items), SCRIPT_TASKS), "cursor": cursor or False}
        rows, position, looked_at = yield Script("list_tasks", args | page)
        items += (
            records.summary(task_id.decode(), pairs(fields), bool(paused))
            for task_id, fields, paused in rows
        )
        cursor = position and position.decode()
        scanned += looked_at
        if cursor is None or len(items) == limit:
            break
    return TaskPage(items=items, next_cursor=cursor, scanned=scanned)


def _as_stored(value: object) -> str:
    """The inside of a JSON string or object."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))[1:-1]
