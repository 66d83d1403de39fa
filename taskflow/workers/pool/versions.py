"""Telling a bad payload from one that was meant for another version of its task."""

import time

from taskflow.core import jsonio
from taskflow.core.errors import TaskflowError
from taskflow.core.tasks.catalog import Catalog, CatalogEntry
from taskflow.core.tasks.failures import Failure
from taskflow.sdk.handler.calls import INVALID_PAYLOAD
from taskflow.store import Store
from taskflow.store.execution import catalog
from taskflow.store.execution.claims import Claim, Report
from taskflow.workers.pool.jobs import Job

_FRESH_SECONDS = 0.25


class Versions:
    def __init__(self, store: Store) -> None:
        self._store = store
        # None if the last read failed.
        self._entries: list[CatalogEntry] | None = []
        self._read_at = 0.0

    def review(self, job: Job, report: Report) -> Report:
        """Turns the refusal of a payload into a deferral, if another live version accepts it."""
        if not (is_refusal(report) and job.definition):
            return report
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            try:
                self._entries = self._store.run(catalog.entries())
            except TaskflowError:
                self._entries = None
            self._read_at = time.monotonic()
        if self._entries is None:
            return _deferred(report.claim, "its payload could not be checked")
        own = job.definition.entry
        others = Catalog(
            entry
            for entry in self._entries
            if entry.name == own.name and entry.payload_schema != own.payload_schema
        )
        try:
            payload = jsonio.decode(report.claim.payload)
            payload.pop(report.claim.selector, None)
            others.match(own.name, payload)
        except (TaskflowError, AttributeError, TypeError):
            return report
        return _deferred(report.claim, "its payload is for another version of the task")


def is_refusal(report: Report) -> bool:
    return report.failure is not None and report.failure.type == INVALID_PAYLOAD


def _deferred(claim: Claim, note: str) -> Report:
    return Report(claim, "deferred", failure=Failure("Deferred", note))
