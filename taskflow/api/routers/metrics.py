"""Counts, depths, workers and time series."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query

from taskflow.api.dependencies import CurrentTenant
from taskflow.api.http.filters import ShortList
from taskflow.api.http.routing import new_router
from taskflow.core.monitoring.metrics import (
    LostWorker,
    Metrics,
    Period,
    QueueDetails,
    Stats,
    Worker,
    quantile,
)
from taskflow.core.names import TaskName
from taskflow.core.tasks.models import Page, Record
from taskflow.store.execution import workers
from taskflow.store.monitoring import metrics

router = new_router("metrics")

_KEPT_PERIODS = {"minute": 24 * 60, "hour": 7 * 24}
_IDLE = Stats(run_buckets=[], wait_buckets=[])


class Point(Record):
    """One period. Durations are seconds, and null if no attempt ended; quantiles are estimates."""

    start: datetime
    submitted: int
    """Counted for all names together only."""
    completed: int
    errors: int
    """Attempts that raised or timed out, whether retried or not."""
    timeouts: int
    failed: int
    """Tasks that were dead-lettered."""
    retried: dict[str, int]
    """Attempts that failed and were to be tried again, by task name."""
    run_mean: float | None = None
    run_p50: float | None = None
    run_p95: float | None = None
    wait_mean: float | None = None
    wait_p50: float | None = None
    wait_p95: float | None = None


class PlainStatus(Record):
    pending: int
    processing: int
    dead: int


@router.get("/metrics")
async def get_metrics(tenant: CurrentTenant) -> Metrics:
    return await tenant.store.run(metrics.overview())


@router.get("/metrics/queues")
async def list_queues(query: ShortList, tenant: CurrentTenant) -> Page[QueueDetails]:
    """The depth and oldest age of ready work, by queue and priority, and what is not ready."""
    return query.page(await tenant.store.run(metrics.queue_details()))


@router.get("/metrics/workers")
async def list_workers(query: ShortList, tenant: CurrentTenant) -> Page[Worker]:
    """Live pool processes."""
    return query.page(await tenant.store.run(workers.live()))


@router.get("/metrics/workers/lost")
async def list_lost_workers(query: ShortList, tenant: CurrentTenant) -> Page[LostWorker]:
    """Pool processes that died or fell silent in the last day, latest first."""
    return query.page(await tenant.store.run(metrics.lost_workers()))


@router.get("/metrics/timeseries")
async def get_timeseries(
    tenant: CurrentTenant,
    unit: Literal["minute", "hour"] = "minute",
    count: Annotated[int, Query(ge=1, le=_KEPT_PERIODS["minute"])] = 60,
    name: Annotated[TaskName | None, Query(description="One task, in place of all.")] = None,
) -> Page[Point]:
    """Oldest first; the last is still filling. Up to a day of minutes, or a week of hours."""
    periods = await tenant.store.run(metrics.periods(unit, min(count, _KEPT_PERIODS[unit])))
    return Page[Point](items=[_point(period, name) for period in periods], next_cursor=None)


@router.get("/api/tasks/status")
async def get_plain_status(tenant: CurrentTenant) -> PlainStatus:
    """The three counts that a plain producer needs."""
    tasks = (await tenant.store.run(metrics.overview())).tasks
    return PlainStatus(pending=tasks.pending, processing=tasks.running, dead=tasks.failed)


def _point(period: Period, name: str | None) -> Point:
    stats = period.by_name.get(name, _IDLE) if name else period.all
    retried = {
        each: counts.errors - counts.failed
        for each, counts in period.by_name.items()
        if name in (None, each) and counts.errors > counts.failed
    }
    point = Point.model_validate({"start": period.start, "retried": retried, **dict(stats)})
    if runs := sum(stats.run_buckets):
        point.run_mean = stats.run_seconds / runs
        point.run_p50, point.run_p95 = (quantile(stats.run_buckets, q) for q in (0.5, 0.95))
    if waits := sum(stats.wait_buckets):
        point.wait_mean = stats.wait_seconds / waits
        point.wait_p50, point.wait_p95 = (quantile(stats.wait_buckets, q) for q in (0.5, 0.95))
    return point
