"""The reports that a pool's next exchange will carry."""

import logging
from collections import deque
from collections.abc import Sequence

from taskflow.core.bounds import SCRIPT_BYTES
from taskflow.store.execution.claims import MOST_IN_LOTS, MOST_PER_EXCHANGE, Packed, Report
from taskflow.workers.pool.jobs import Job
from taskflow.workers.pool.versions import Versions, is_refusal

log = logging.getLogger("taskflow.worker")

_LARGE_BYTES = 32 * 1024
_MOST_BYTES = SCRIPT_BYTES // 2


class Outgoing:
    def __init__(self, versions: Versions) -> None:
        self.packed = Packed()
        self.count = 0
        # A job, for each claim that these reports give up.
        self.returned: list[Job] = []
        # Of the calls that completed, other than batches.
        self.durations: list[float] = []
        self._versions = versions
        self._bytes = 0
        self._room = MOST_IN_LOTS

    @property
    def is_bulky(self) -> bool:
        return self._bytes > _LARGE_BYTES * self.count

    def fill(self, ended: deque[tuple[Job, Report]], may_call_store: bool = True) -> None:
        """Takes from the front of `ended`, for as long as the exchange has room."""
        taken: list[Report] = []
        size, room = self._bytes, self._room
        while ended and room > 0 and size < _MOST_BYTES:
            job, report = ended.popleft()
            if report.failure:
                if is_refusal(report) and not may_call_store:
                    ended.appendleft((job, report))
                    break
                report = self._versions.review(job, report)
                _log_failure(report, job)
            elif report.ending == "completed" and not job.claim.elements:
                self.durations.append(report.seconds)
            if not report.lingering:
                self.returned.append(job)
            taken.append(report)
            room -= _room_of(report)
            size += _size_of(report)
        self._bytes, self._room = size, room
        self.count += len(taken)
        self.packed.add(taken)


def fill_an_exchange(reports: Sequence[Report]) -> bool:
    room, size = sum(map(_room_of, reports)), sum(map(_size_of, reports))
    return room >= MOST_IN_LOTS or size >= _MOST_BYTES


def _room_of(report: Report) -> int:
    """Out of the `MOST_IN_LOTS` that an exchange has."""
    return 1 if report.goes_in_lot else MOST_IN_LOTS // MOST_PER_EXCHANGE


def _size_of(report: Report) -> int:
    return len(report.result) + (2 * len(report.failure.traceback or "") if report.failure else 0)


def _log_failure(report: Report, job: Job) -> None:
    claim, failure = report.claim, report.failure
    revoked = job.interrupted_at and not report.lingering
    is_repeat = report.whole_batch and claim.id != (job.task or job.claim).id
    if failure and report.ending not in ("deferred", "released") and not (revoked or is_repeat):
        cause = f"{failure.type}: {claim.mask.text(failure.message)}".partition("\n")[0]
        extra = {"task_id": claim.id}
        log.warning("%s failed on attempt %d: %s", claim.name, claim.attempt, cause, extra=extra)
