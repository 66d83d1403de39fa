"""Counters, depths and statistics. None of them needs a scan of tasks."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain
from typing import Any, Literal

from taskflow.core.masking import Mask
from taskflow.core.monitoring.metrics import (
    BUCKET_PARTS,
    BUCKETS,
    Backlog,
    LostWorker,
    Metrics,
    Period,
    QueueDetails,
    QueueMetrics,
    Stats,
    StatusCounts,
    Totals,
)
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.models import PRIORITIES, STATUSES, Priority, WaitingFor
from taskflow.core.times import from_micros
from taskflow.store.calls import Op, Script, pairs
from taskflow.store.execution import workers
from taskflow.store.integrations import outbox
from taskflow.store.maintenance import SILENT
from taskflow.store.scripting.constants import FIRST_BUCKET
from taskflow.store.search.index import READY_FOR
from taskflow.store.tasks import listing

_ALL = "*"
_LARGEST_KEYS = 10
_MOST_FOUND_QUEUES = 100
_NOT_READY: list[WaitingFor] = ["time", "limit", "dependencies", "signal", "children"]
_LOSSES_SHOWN_FOR = timedelta(days=1)


def overview() -> Op[Metrics]:
    counters, scheduled, alive, now, outboxes = yield Script("read_metrics")
    counts = _counts(counters)
    completed, failed = counts["total:completed"], counts["total:failed"]
    return Metrics(
        tasks=StatusCounts(**{status: counts[status] for status in STATUSES}),
        totals=Totals(**{name: counts[f"total:{name}"] for name in Totals.model_fields}),
        success_rate=completed / (completed + failed) if completed + failed else None,
        avg_execution_ms=counts["run"] / counts["attempts"] / 1000 if counts["attempts"] else None,
        scheduled=scheduled,
        workers=alive,
        outboxes=outbox.backlogs(outboxes),
        time=from_micros(now),
    )


def queues(also: Iterable[str] = ()) -> Op[list[QueueMetrics]]:
    """Every queue that has ready work, is paused, or is named by a live worker or a task."""
    rows, paused, known = yield Script("read_queues", {"keys": _LARGEST_KEYS})
    alive = yield from workers.live()
    backlogs: dict[str, dict[str, Backlog]] = {name.decode(): {} for name in (*paused, *known)}
    backlogs |= {queue: {} for queue in chain(also, *(worker.queues for worker in alive))}
    unrunnable: dict[str, Counter[str]] = defaultdict(Counter)
    fair_keys: dict[str, Counter[str]] = defaultdict(Counter)
    for queue, priority, depth, age, name, sizes in rows:
        for key, size in zip(sizes[::2], sizes[1::2], strict=True):
            fair_keys[queue.decode()][Mask().text(key.decode(errors="replace"))] += int(size)
        backlog = backlogs.setdefault(queue.decode(), {}).setdefault(priority.decode(), Backlog())
        backlog.depth += depth
        backlog.oldest_age = max(backlog.oldest_age or 0, age / 1e6)
        if name:
            unrunnable[queue.decode()][name.decode()] += depth
    return [
        QueueMetrics(
            queue=queue,
            paused=queue.encode() in paused,
            workers=sum(not worker.queues or queue in worker.queues for worker in alive),
            depth=sum(backlog.depth for backlog in found.values()),
            oldest_age=max((backlog.oldest_age or 0 for backlog in found.values()), default=None),
            priorities={priority: found.get(priority, Backlog()) for priority in PRIORITIES},
            unrunnable=dict(unrunnable[queue].most_common()),
            fair_keys=dict(fair_keys[queue].most_common(_LARGEST_KEYS)),
        )
        for queue, found in sorted(backlogs.items())
    ]


def queue_details() -> Op[list[QueueDetails]]:
    """As `queues`, with what takes the search index to count, so that each figure has its list."""
    not_ready = yield from _not_ready()
    details = []
    for each in (yield from queues(also=not_ready)):
        if len(not_ready) >= _MOST_FOUND_QUEUES and each.queue not in not_ready:
            wanted = Filter(queue=each.queue, waiting_for=_NOT_READY)
            not_ready[each.queue] = yield from listing.count(wanted)
        yield from _count_by_own_priority(each)
        details.append(QueueDetails(**dict(each), not_ready=not_ready[each.queue]))
    return details


def _not_ready() -> Op[Counter[str]]:
    """By queue. The index has no names, so each is learnt from a task that is in no other."""
    wanted, counts = Filter(waiting_for=_NOT_READY), Counter[str]()
    while len(counts) < _MOST_FOUND_QUEUES and (
        task := (yield from listing.in_another_queue(wanted, counts))
    ):
        if task.queue in counts:  # The index is damaged.
            break
        wanted = Filter(waiting_for=_NOT_READY, until=task.created_at)
        counts[task.queue] = yield from listing.count(
            Filter(queue=task.queue, waiting_for=_NOT_READY)
        )
    return counts


def _count_by_own_priority(queue: QueueMetrics) -> Op[None]:
    """A task that was moved ahead, as by a limit that had starved it, waits among the high ones."""

    def count(priority: Priority) -> Op[int]:
        return listing.count(Filter(queue=queue.queue, priority=priority, waiting_for=[*READY_FOR]))

    high = queue.priorities["high"]
    if high.depth == 0 or (yield from count("high")) >= high.depth:
        return
    for priority, backlog in queue.priorities.items():
        depth = yield from count(priority)
        age = high.oldest_age if backlog.oldest_age is None else backlog.oldest_age
        queue.priorities[priority] = Backlog(depth=depth, oldest_age=age if depth else None)
    queue.depth = sum(backlog.depth for backlog in queue.priorities.values())


def lost_workers() -> Op[list[LostWorker]]:
    """Those of the last day, latest first. The store keeps 100."""
    now, losses = yield Script("read_lost_workers", {"reason": SILENT.message})
    found = [
        LostWorker(
            **json.loads(loss["info"]),
            heard_at=from_micros(loss["heard_at"]),
            reason=loss["reason"],
            running=loss["running"],
            task_ids=[ticket.rpartition(":")[0] for ticket in loss["tickets"].split()],
        )
        for loss in map(json.loads, losses)
    ]
    recent = (each for each in found if each.heard_at > from_micros(now) - _LOSSES_SHOWN_FOR)
    return sorted(recent, key=lambda each: each.heard_at, reverse=True)


def lifetime() -> Op[dict[str, Stats]]:
    """By task name, since the store was created."""
    # Up to 270 fields for each name, and names are never forgotten.
    totals: dict[str, int] = {}
    cursor = None
    while cursor != b"0":
        cursor, page, recent = yield Script("read_lifetime", {"cursor": (cursor or b"0").decode()})
        # Each field's two parts are from one moment, so that no total ever seems to fall.
        added = _counts(recent)
        totals = dict(added) | totals
        totals |= {name: n + added[name] for name, n in _counts(page).items()}
    by_name = _stats(totals)
    by_name.pop(_ALL, None)
    return by_name


def periods(unit: Literal["minute", "hour"], count: int) -> Op[list[Period]]:
    """The latest periods, oldest first; the last is still filling.

    Minutes are kept for 25 hours, and hours for 8 days.
    """
    found: list[Period] = []
    before = False
    while len(found) < count:
        rows = yield Script(
            "read_periods", {"unit": unit, "count": min(count - len(found), 120), "before": before}
        )
        for before, fields, recent in rows:
            by_name = _stats(_counts(fields) + _counts(recent))
            found.append(
                Period(start=from_micros(before), all=by_name.pop(_ALL, _stat({})), by_name=by_name)
            )
    return found[::-1]


def _counts(reply: list[bytes]) -> Counter[str]:
    return Counter({name: int(value) for name, value in pairs(reply).items()})


def _stats(fields: dict[str, int]) -> dict[str, Stats]:
    counters: dict[str, Counter[str]] = defaultdict(Counter)
    for field, value in fields.items():
        name, _, counter = field.partition("|")
        counters[name][counter] = value
        if name != _ALL:
            counters[_ALL][counter] += value
    return {name: _stat(each) for name, each in counters.items()}


def _stat(counters: dict[str, int]) -> Stats:
    fields: dict[str, Any] = {
        name: counters.get(name, 0)
        for name in ("submitted", "completed", "errors", "timeouts", "failed")
    }
    for kind in ("run", "wait"):
        fields[f"{kind}_seconds"] = counters.get(kind, 0) / 1e6
        fields[f"{kind}_buckets"] = [0] * (len(BUCKETS) + 1)
    for counter, count in counters.items():
        kind, _, number = counter.partition(":")
        if number and kind in ("run", "wait"):
            fields[f"{kind}_buckets"][_bucket(int(number))] += count
    return Stats(**fields)


def _bucket(number: int) -> int:
    """What was counted in a wide bucket goes to its middle part."""
    if number < FIRST_BUCKET:
        return min(number * BUCKET_PARTS + BUCKET_PARTS // 2, len(BUCKETS))
    return number - FIRST_BUCKET
