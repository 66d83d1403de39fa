"""Redis's side of history: what has yet to be archived. See lua/server/archive.lua."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Self

from taskflow.core.errors import TaskflowError
from taskflow.core.masking import shown
from taskflow.core.monitoring.history import ArchiveStatus
from taskflow.core.tasks.models import LogLine, Task, TaskResult
from taskflow.core.times import from_micros, to_micros
from taskflow.store.blobs import values
from taskflow.store.blobs.references import size_of
from taskflow.store.calls import Command, Key, Op, Script, pairs
from taskflow.store.tasks import records

# A pass runs every second, and gives up on PostgreSQL well within this.
_STALLED_SECONDS = 60
_LARGE, _LARGE_BYTES = ("payload", "result"), 16 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Life:
    """One task for all time: a caller's own id may be used again once its task is pruned."""

    task_id: str
    created_at: datetime

    @property
    def entry(self) -> str:
        return f"{self.task_id}:{to_micros(self.created_at)}"


@dataclass(frozen=True, slots=True)
class Finished:
    task: Task
    result: TaskResult
    logs: list[LogLine]
    # The only one of these that is not masked.
    real_result: TaskResult
    # `payload_bytes` and `result_bytes`, for those that were large.
    sizes: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Change:
    life: Life
    stamp: str
    # None if the task has been deleted or retried, so that it should have no row.
    finished: Finished | None


@dataclass(frozen=True, slots=True)
class AuditRecord:
    # Its id in the stream: milliseconds since 1970, and a number within that millisecond.
    id: str
    record: object

    @classmethod
    def from_entry(cls, entry_id: bytes, fields: list[bytes]) -> Self:
        return cls(entry_id.decode(), records.stored_json(pairs(fields).get("record", b"null")))


@dataclass(frozen=True, slots=True)
class Batch:
    changes: list[Change]
    # Tasks whose hash has been damaged.
    unreadable: list[Life]
    audit: list[AuditRecord]
    more: bool
    # Some were left out for their large values.
    has_large: bool = False
    # Why a large value could not be read. Its task is among the unreadable.
    fault: str = ""


def declare(history_url: str | None) -> Op[None]:
    """Apply `TASKFLOW_HISTORY_URL` for every process. None leaves history as it is."""
    if history_url:
        yield Script("declare_archive", {"on": history_url != "off"})


def backfill() -> Op[bool]:
    """One step through the tasks from before history was on. Says whether more remain."""
    return bool((yield Script("backfill_archive")))


def next_batch(with_large: bool = False) -> Op[Batch]:
    """`with_large` takes in tasks that have large values, until those come to 16 MiB."""
    rows, entries, more = yield Script("read_archive_batch")
    changes, unreadable = [], []
    room, has_large, fault = _LARGE_BYTES if with_large else 0, False, ""
    for entry, stamp, *stored in rows:
        task_id, _, created_at = entry.decode().rpartition(":")
        life = Life(task_id, from_micros(created_at))
        if not stored:
            changes.append(Change(life, stamp.decode(), None))
            continue
        try:
            fields = pairs(stored[0])
            sizes = {f"{name}_bytes": n for name in _LARGE if (n := size_of(fields.get(name)))}
            if sizes and room <= 0:
                has_large = True
                continue
            room -= sum(sizes.values())
            read = partial(_finished, task_id, stored[1], stored[2], sizes)
            finished = yield from values.read_with(fields, _LARGE, read)
            changes.append(Change(life, stamp.decode(), finished))
        except TaskflowError as error:
            unreadable.append(life)
            fault = f"{task_id}: {error}"
        except (ValueError, LookupError, TypeError, OverflowError):
            unreadable.append(life)
    audit = [AuditRecord.from_entry(*entry) for entry in entries]
    audit.sort(key=lambda record: [int(part) for part in record.id.split("-")])
    return Batch(changes, unreadable, audit, bool(more) or has_large, has_large, fault)


def confirm(batch: Batch) -> Op[None]:
    """Only once PostgreSQL has committed it: from now on these tasks may be pruned."""
    args = {
        "copied": {change.life.entry: change.stamp for change in batch.changes},
        "unreadable": [life.entry for life in batch.unreadable],
        "audit": batch.audit[-1].id if batch.audit else False,
        "failing": bool(batch.unreadable),
    }
    yield Script("confirm_archive", args)


def report_failure() -> Op[None]:
    yield Script("confirm_archive", {"copied": {}, "unreadable": [], "failing": True})


def status() -> Op[ArchiveStatus | None]:
    """None while history is off."""
    reply = yield Script("read_archive")
    if reply is None:
        return None
    failing, silence, backlog, lag = reply
    is_stalled = silence > _STALLED_SECONDS * 1e6
    return ArchiveStatus(
        status="stalled" if is_stalled else "failing" if failing else "ok",
        backlog=backlog,
        lag=lag / 1e6,
    )


def outdated(lives: Sequence[Life]) -> Op[set[Life]]:
    """Those whose row is about to be replaced or deleted, and so must not be shown."""
    if not lives:
        return set()
    stamps = yield Command(("ZMSCORE", Key("archive:changed"), *(life.entry for life in lives)))
    return {life for life, stamp in zip(lives, stamps, strict=True) if stamp is not None}


def unarchived() -> Op[tuple[set[int], bool]]:
    """The stamps of the tasks whose rows are out of date, and whether all others have a row."""
    is_on = yield Command(("HGET", Key("meta"), "archive"))
    is_starting = yield Command(("HEXISTS", Key("archive"), "backfill"))
    stamps: set[int] = set()
    cursor = None
    while cursor != b"0":
        cursor, entries = yield Command(
            ("ZSCAN", Key("archive:changed"), cursor or 0, "COUNT", 2000)
        )
        stamps.update(int(entry.rpartition(b":")[2]) for entry in entries[::2])
    return stamps, is_on == b"1" and not is_starting


def erase(task_id: str, lives: Sequence[Life]) -> Op[None]:
    """Have the archiver delete the rows of a task that is no longer in Redis."""
    created = [str(to_micros(life.created_at)) for life in lives]
    yield Script("erase_archived", {"id": task_id, "lives": created})


def _finished(
    task_id: str,
    depends_on: list[bytes],
    lines: list[bytes],
    sizes: dict[str, int],
    fields: records.Fields,
) -> Finished:
    mask, result = records.mask(fields), records.result(task_id, fields)
    return Finished(
        records.task(task_id, fields, False, depends_on, mask),
        shown.masked_result(result, mask),
        shown.masked_logs(map(LogLine.model_validate_json, lines), mask),
        result,
        sizes,
    )
