"""Listing and counting the tasks in Redis that meet a filter. `history.reads` adds the archive."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, islice

from taskflow.core.bounds import MIB, SCRIPT_TASKS
from taskflow.core.errors import InvalidInput
from taskflow.core.names import TASK_ID_PATTERN
from taskflow.core.tasks.filters import Filter as Filter
from taskflow.core.tasks.models import Status, TaskPage, TaskSummary
from taskflow.core.times import to_micros
from taskflow.store.calls import Command, Key, Op, Script, pairs
from taskflow.store.paging import check_page
from taskflow.store.search.candidates import Candidate, Walk, candidates, is_walked, stored_filter
from taskflow.store.search.index import READY_FOR, Scan
from taskflow.store.tasks import records

# Where a page ends must not depend on a candidate that is then left out, or the end would tell of a
# masked value. So only its own matches end it, or for a search of text, the tasks looked at.
_PAGE_FOUND_BYTES = 16 * MIB
# A key or a `meta` value that this many tasks show is no secret, so the index may count the rest.
SHOWN_BY_MANY = 200


@dataclass(frozen=True, slots=True)
class _Match:
    place: int
    stamp: int
    task: TaskSummary | None
    size: int


class _Matches:
    """Checks candidates against their records, and against their masks if they are `shown`."""

    def __init__(
        self,
        wanted: Filter,
        below: int | None = None,
        shown: bool = True,
        waits_while: Status = "pending",
    ) -> None:
        self._wanted, self._shown = wanted, shown
        self._source = candidates(wanted, below)
        self._args = {"filter": stored_filter(wanted, waits_while), "shown": shown}
        self._unseen: list[Candidate] = []
        self.place = below
        self.scanned = 0

    def remain(self) -> Op[bool]:
        self._unseen = self._unseen or (yield from self._source.more())
        return bool(self._unseen)

    def take(self, most: int = SCRIPT_TASKS, most_scanned: float = math.inf) -> Op[list[_Match]]:
        """The matches among the next candidates, of which `remain` must have found some."""
        batch = self._unseen[: int(min(SCRIPT_TASKS, most_scanned))]
        args = {"candidates": [name for _, name in batch], "limit": most}
        rows, looked_at = yield Script("list_tasks", self._args | args)
        self._unseen, self.place = self._unseen[looked_at:], batch[looked_at - 1][0]
        self.scanned += looked_at
        matches = []
        for n, task_id, stamp, *stored in rows:
            task = _confirmed(self._wanted, task_id, *stored) if self._shown else None
            if task or not self._shown:
                size = sum(map(len, stored[0])) if stored else 0
                matches.append(_Match(batch[n - 1][0], stamp, task, size))
        return matches


def find(
    wanted: Filter, limit: int = 50, cursor: str | None = None, scan: int | None = None
) -> Op[TaskPage]:
    """Newest first; dead letters by when they failed. The page is full unless the list ends.

    A search of text, which has no index, also ends its page once it has looked at `scan` tasks.
    """
    below = parse_cursor(limit, cursor)
    if not cursor and (task := (yield from _by_id(wanted))):
        return TaskPage(items=[task], next_cursor=None, scanned=1)
    # How many candidates there were would tell of a masked value.
    tells = wanted.q and (yield from _is_public(wanted))
    matches, budget = _Matches(wanted, below), scan if scan and tells else math.inf
    items: list[TaskSummary] = []
    size, end = 0, None
    while end is None and (yield from matches.remain()):
        if len(items) == limit or matches.scanned >= budget:
            end = matches.place
            break
        for match in (yield from matches.take(limit - len(items), budget - matches.scanned)):
            items += [match.task] if match.task else []
            if (size := size + match.size) > _PAGE_FOUND_BYTES:
                end = match.place
                break
    if end and wanted.may_be_masked and not wanted.q:
        # That a candidate remains would tell of it, so one more must be shown to match.
        end = end if (yield from _first(_Matches(wanted, end), 1)) else None
    elif wanted.q and len(items) == limit:
        end = end or matches.place
    return TaskPage(
        items=items,
        next_cursor=None if end is None else str(end),
        scanned=matches.scanned if tells or not wanted.may_be_masked else len(items),
    )


def count(wanted: Filter) -> Op[int]:
    """As many as `find` would list."""
    if wanted.q or not (yield from _is_public(wanted)):
        return len((yield from stamps(wanted)))
    return (yield from count_stored(wanted))


def count_stored(wanted: Filter) -> Op[int]:
    """With the tasks that mask what is asked for. Not for `q`."""
    if wanted.given <= {"status", "group"}:
        return (yield from _count_plainly(wanted))
    if wanted.group or wanted.status == "running":
        return len((yield from _first(_Matches(wanted, shown=False))))
    blocks = yield from Scan(wanted).map(lambda block: (len(block.slots), block.doubtful()))
    wrong = yield from _wrongly_indexed(wanted, (doubtful for _, doubtful in blocks))
    return max(0, sum(size for size, _ in blocks) - len(wrong))


def stamps(wanted: Filter) -> Op[list[int]]:
    """The `created_at` of every match, in the store's microseconds, newest first."""
    if task := (yield from _by_id(wanted)):
        return [to_micros(task.created_at)]
    shown = bool(wanted.q) or not (yield from _is_public(wanted))
    if shown or wanted.group or wanted.status == "running":
        return sorted((yield from _first(_Matches(wanted, shown=shown))), reverse=True)
    scan = Scan(wanted, stamps=True)
    blocks = yield from scan.map(lambda each: (sorted(each.stamps())[::-1], each.doubtful()))
    wrong = yield from _wrongly_indexed(wanted, (doubtful for _, doubtful in blocks))
    return list(filterfalse(wrong.__contains__, chain.from_iterable(found for found, _ in blocks)))


def in_another_queue(wanted: Filter, queues: Iterable[str]) -> Op[TaskSummary | None]:
    """The newest match that is in none of `queues`."""
    scan = Scan(wanted, other_than=queues)
    while blocks := (yield from scan.next_blocks()):
        for block in blocks:
            opened = yield from scan.with_stamps(block)
            for stamp in sorted((n for each in opened for n in each.stamps()), reverse=True):
                if found := (yield from summaries([stamp], wanted)):
                    return found[0]
    return None


def summaries(names: Sequence[str | int], wanted: Filter | None = None) -> Op[list[TaskSummary]]:
    """Of those ids or stamps whose tasks still exist, and meet `wanted`."""
    wanted, found = wanted or Filter(), []
    args = {"filter": stored_filter(wanted), "shown": True}
    while names:
        rows, done = yield Script("list_tasks", args | {"candidates": names[:SCRIPT_TASKS]})
        found += [task for _, id, _, *stored in rows if (task := _confirmed(wanted, id, *stored))]
        names = names[done:]
    return found


def among(stamps: Sequence[int], wanted: Filter) -> Op[list[int]]:
    """Those of these tasks that meet a filter, as they are stored."""
    found: list[int] = []
    args = {"filter": stored_filter(wanted)}
    while stamps:
        rows, done = yield Script("list_tasks", args | {"candidates": stamps[:SCRIPT_TASKS]})
        found += (stamp for _, _, stamp in rows)
        stamps = stamps[done:]
    return found


def parse_cursor(limit: int, cursor: str | None) -> int | None:
    check_page(limit, None)
    if cursor and not re.fullmatch(r"[0-9]{1,32}", cursor):
        raise InvalidInput("is not the next_cursor of an earlier page", "cursor")
    return int(cursor) if cursor else None


def _by_id(wanted: Filter) -> Op[TaskSummary | None]:
    """A whole id is found at once, however old it is."""
    if not (wanted.q and re.fullmatch(TASK_ID_PATTERN, wanted.q)):
        return None
    return next(iter((yield from summaries([wanted.q], wanted))), None)


def _is_public(wanted: Filter) -> Op[bool]:
    """Whether the keys and `meta` that it asks for, if any, are shown by many tasks."""
    exact = Filter(meta=wanted.meta, key=wanted.key, fair_key=wanted.fair_key)
    if not exact.may_be_masked:
        return True
    return len((yield from _first(_Matches(exact), SHOWN_BY_MANY))) == SHOWN_BY_MANY


def _first(matches: _Matches, most: float = math.inf) -> Op[list[int]]:
    """Their stamps."""
    found: list[int] = []
    while len(found) < most and (yield from matches.remain()):
        taken = yield from matches.take(int(min(most - len(found), SCRIPT_TASKS)))
        found += (each.stamp for each in taken)
    return found


def _count_plainly(wanted: Filter) -> Op[int]:
    if wanted.group and wanted.only_status != "failed":
        return 0
    yield from (walk := Walk(wanted)).more()
    if is_walked(wanted):
        return walk.size
    return int((yield Command(("HGET", Key("metrics"), wanted.status or ""))) or 0)


def _wrongly_indexed(wanted: Filter, doubtful: Iterable[list[int]]) -> Op[set[int]]:
    """The stamps that the index takes for matches, but that are not."""
    wrong = set((yield from _running_but_indexed(wanted)))
    unseen = chain.from_iterable(doubtful)
    while some := list(islice(unseen, SCRIPT_TASKS)):
        wrong |= set(some).difference((yield from among(some, wanted)))
    return wrong


def _running_but_indexed(wanted: Filter) -> Op[list[int]]:
    """The stamps of the running tasks that the index takes for matches, since it has them ready."""
    ready_for = [each for each in wanted.waiting_for if each in READY_FOR]
    if wanted.only_status != "pending" or (wanted.waiting_for and not ready_for):
        return []
    running = _Matches(wanted.with_status("running"), shown=False, waits_while="running")
    return (yield from _first(running))


def _confirmed(
    wanted: Filter, task_id: bytes, reply: list[bytes], paused: int | None = None
) -> TaskSummary | None:
    fields = pairs(reply)
    mask = records.mask(fields)
    task = records.summary(task_id.decode(), fields, bool(paused), mask)
    shows = wanted.confirms(task, mask, lambda: mask.value(records.payload(fields)))
    return task if shows else None
