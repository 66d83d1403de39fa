"""Reading the audit log: from Redis, and from history for what Redis has dropped."""

from typing import Annotated

from fastapi import Query
from pydantic import Field, ValidationError

from taskflow.api.access import policy
from taskflow.api.dependencies import CurrentTenant
from taskflow.api.http.filters import ListQuery
from taskflow.api.http.routing import new_router
from taskflow.api.tenants import Tenant
from taskflow.core.access.audit import AuditEntry, AuditFilter, AuditPage
from taskflow.core.bounds import MAX_PAGE_ITEMS
from taskflow.core.tasks.models import Page, Record
from taskflow.core.times import from_micros, to_micros
from taskflow.history import audit as table
from taskflow.history.connect import HistoryUnavailable
from taskflow.store.access import audit
from taskflow.store.access.audit import Place
from taskflow.store.integrations.archive import AuditRecord

router = new_router("access")

_READS = ("get_", "list_", "find_", "count_tasks", "stream_")


class AuditAction(Record):
    action: str
    is_change: bool
    """Any other is a read, which is on record only if it was refused."""


class AuditQuery(AuditFilter, ListQuery):
    limit: int = Field(50, ge=1, le=MAX_PAGE_ITEMS)
    cursor: str | None = None
    """The `next_cursor` of the page before."""

    @property
    def start(self) -> Place | None:
        bounds = [Place.parse(self.cursor)] if self.cursor else []
        if self.until:
            bounds.append(Place(max(0, to_micros(self.until) // 1000 + 1), 0))
        return min(bounds, default=None)

    @property
    def oldest(self) -> Place:
        return Place(max(0, to_micros(self.since) // 1000) if self.since else 0, 0)


@router.get("/audit")
async def list_audit(query: Annotated[AuditQuery, Query()], tenant: CurrentTenant) -> AuditPage:
    """Newest first. Filters search the whole log, so every page but the last is full."""
    found: list[AuditEntry] = []
    before, count, partial = query.start, query.limit + 1, False
    while len(found) <= query.limit:
        records, is_partial = await _read(tenant, query, before, count)
        partial |= is_partial
        found += (entry for entry in map(_entry, records) if entry and query.admits(entry))
        if len(records) < count:
            break
        # A word may be in many records, and in none of them where it is wanted.
        before, count = Place.parse(records[-1].id), MAX_PAGE_ITEMS
    items = found[: query.limit]
    next_cursor = items[-1].id if len(found) > query.limit else None
    return AuditPage(items=items, next_cursor=next_cursor, partial=partial)


@router.get("/audit/actions")
async def list_audit_actions(tenant: CurrentTenant) -> Page[AuditAction]:
    """Every route's operation id, and any other `action` on record, by name."""
    recorded = await tenant.store.run(audit.actions())
    actions = [
        AuditAction(action=name, is_change=not name.startswith(_READS))
        for name in sorted({*policy.LEAST_ROLE, *policy.SESSION, *recorded})
    ]
    return Page(items=actions, next_cursor=None)


async def _read(
    tenant: Tenant, query: AuditQuery, before: Place | None, count: int
) -> tuple[list[AuditRecord], bool]:
    """The latest `count` records that may match, and whether history's are missing."""
    wanted = query.words, count, query.seeks_task
    records, has_run_out = await tenant.store.run(audit.read(before, query.oldest, *wanted))
    partial = False
    if has_run_out:
        newest, oldest = str(before) if before else None, str(query.oldest)
        try:
            kept = await tenant.history.query(table.read, tenant.name, newest, oldest, *wanted)
            records += kept or []
        except HistoryUnavailable:
            partial = True
    by_place = {Place.parse(record.id): record for record in records}
    return [by_place[place] for place in sorted(by_place, reverse=True)[:count]], partial


def _entry(record: AuditRecord) -> AuditEntry | None:
    """None for a damaged record, which must not hide the others."""
    fields = record.record if isinstance(record.record, dict) else {}
    at = from_micros(Place.parse(record.id).milliseconds * 1000)
    try:
        return AuditEntry.model_validate({**fields, "id": record.id, "at": at})
    except ValidationError:
        return None
