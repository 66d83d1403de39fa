"""Reading the search index, which lua/search/blocks.lua describes.

Redis only picks out the blocks that may hold a match. Their slots are intersected here, as byte
strings, so a search of a million tasks holds Redis for a few milliseconds at a time.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import compress
from struct import unpack
from typing import Any, NamedTuple, TypeVar

from taskflow.core.errors import StoreUnavailable
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.models import DEFAULT_PRIORITY, FINISHED, PRIORITIES, WaitingFor
from taskflow.core.times import to_micros
from taskflow.store.calls import Command, Key, Op, Script
from taskflow.store.scripting.constants import INDEX_STATES

T = TypeVar("T")

LATEST = 2**53 - 1
# What a task that the index calls ready may wait for.
READY_FOR: frozenset[WaitingFor] = frozenset({"worker", "batch", "resume"})

_EVERY_SLOT = bytes(range(256))
_PENDING = INDEX_STATES.keys() - FINISHED - {"deleted"}
# Few are read at first, and with their stamps, since one block often fills a page.
_FIRST_BLOCKS, _MOST_BLOCKS = 2, 250


class Block(NamedTuple):
    """The slots of one block that match, and the times of creation that it was read for."""

    slots: bytes
    since: int
    until: int
    states: bytes
    # Either may have been left out.
    stamp_digits: bytes
    end_bytes: bytes
    # The slots that may lack a value that is wanted, since the index has only a hint of it.
    hinted: bytes

    def doubtful(self) -> list[int]:
        """The stamps of the matches that only their records can confirm."""
        return self._replace(slots=_both(self.slots, self.hinted)).stamps() if self.hinted else []

    def stamps(self) -> list[int]:
        return [int(self.stamp_digits[16 * slot : 16 * slot + 16]) for slot in self.slots]

    def ends(self) -> Sequence[int]:
        data = self.end_bytes.ljust(2048, b"\0")
        every = memoryview(data).cast("Q") if sys.byteorder == "little" else unpack("<256Q", data)
        return [every[slot] for slot in self.slots]

    def keeping(self, times: Sequence[int], since: int, until: int) -> "Block":
        if not times or (since <= min(times) and max(times) <= until):
            return self
        kept = compress(self.slots, [since <= time <= until for time in times])
        return self._replace(slots=bytes(kept))


class Scan:
    """The blocks that match, newest first. A running task counts as a ready one.

    It leaves `group`, `q` and the doubtful matches to the caller, and skips `other_than` queues.
    """

    def __init__(
        self,
        wanted: Filter,
        below: int | None = None,
        stamps: bool = False,
        ends: bool = False,
        other_than: Iterable[str] = (),
    ) -> None:
        self._wanted = wanted
        self._unwanted = [f"queue={queue}" for queue in other_than]
        if wanted.priority == DEFAULT_PRIORITY:  # Which has no term.
            self._unwanted += [f"priority={each}" for each in PRIORITIES if each != wanted.priority]
        self._since = to_micros(wanted.since) if wanted.since else 0
        until = to_micros(wanted.until) if wanted.until else LATEST
        self._until = until if below is None else min(until, below - 1)
        self._states = _states_of(wanted)
        self._is_wanted = bytes(chr(code) in self._states for code in range(256))
        self._values, self._required = _terms_of(wanted)
        self._optional: list[list[str]] | None = None
        self._window = None
        if wanted.finished_since or wanted.finished_until:
            first, last = wanted.finished_since, wanted.finished_until
            self._window = to_micros(first) if first else 0, to_micros(last) if last else LATEST
        self._stamps, self._ends = stamps, ends
        self._most = _FIRST_BLOCKS
        self.has_ended = not self._states

    def next_blocks(self) -> Op[list[Block]]:
        """Empty only at the end."""
        while not self.has_ended:
            if self._optional is None:
                yield from fold()
                self._optional = yield from self._optional_terms()
            stamps = self._stamps or self._most == _FIRST_BLOCKS
            blocks, until = yield from self._read(self._since, self._until, stamps)
            self._until, self.has_ended = int(until or 0), until is None
            self._most = min(self._most * 8, _MOST_BLOCKS)
            if blocks:
                return blocks
        return []

    def map(self, read: Callable[[Block], T]) -> Op[list[T]]:
        """Reads every block as it arrives: all of them at once would hold up an event loop."""
        self._most = _MOST_BLOCKS
        found: list[T] = []
        while blocks := (yield from self.next_blocks()):
            found += map(read, blocks)
        return found

    def with_stamps(self, block: Block) -> Op[list[Block]]:
        """Stamps are most of the index, and a page needs those of few blocks.

        The block is read whole again, since its tasks may have moved to other slots.
        """
        if block.stamp_digits:
            return [block]
        blocks, _ = yield from self._read(block.since, block.until, stamps=True)
        return blocks

    def _read(self, since: int, until: int, stamps: bool) -> Op[tuple[list[Block], bytes | None]]:
        args: dict[str, object] = {"since": since, "until": until, "window": self._window or False}
        args |= {"values": self._values, "required": self._required, "optional": self._optional}
        args |= {"states": self._states, "most": self._most, "stamps": stamps, "ends": self._ends}
        rows, rest = yield Script("read_index", args)
        return [block for row in rows if (block := self._narrowed(since, until, *row))], rest

    def _optional_terms(self) -> Op[list[list[str]]]:
        """What no match has; any shared limit, and the wanted one; paused queues, and batches."""
        limit = self._wanted.limited_by
        terms = [self._unwanted, ["shares"] if limit else [], [f"limit={limit}"] if limit else []]
        if 0 < len(READY_FOR.intersection(self._wanted.waiting_for)) < len(READY_FOR):
            paused = yield Command(("SMEMBERS", Key("paused")))
            terms += [[f"queue={queue.decode()}" for queue in paused], ["batch"]]
        return terms if any(terms) else []

    def _narrowed(self, since: int, until: int, *row: Any) -> Block | None:
        bound, highest, states, stamps, ends, hinted, *postings = row
        required = len(self._values) + len(self._required)
        slots = _EVERY_SLOT[: len(states)]
        for posting in postings[:required]:
            slots = _both(slots, posting)
        if slots and self._optional:
            unwanted, sharing, sharing_ours, *readiness = postings[required:]
            slots = slots.translate(None, unwanted + sharing.translate(None, sharing_ours))
            if slots and readiness:
                slots = slots.translate(None, self._wrongly_ready(states, *readiness))
        if slots and 0 in (is_wanted := states.translate(self._is_wanted)):
            slots = bytes(compress(slots, slots.translate(is_wanted.ljust(256, b"\0"))))
        if not slots:
            return None
        block = Block(slots, max(bound, since), min(highest, until), states, stamps, ends, hinted)
        if bound < since or highest > until:
            block = block.keeping(block.stamps(), since, until)
        if ends and self._window:
            block = block.keeping(block.ends(), *self._window)
        return block if block.slots else None

    def _wrongly_ready(self, states: bytes, paused: bytes, batched: bytes) -> bytes:
        """The ready tasks that wait for something that is not wanted."""
        waiting = {
            "resume": paused,
            "batch": batched.translate(None, paused),
            "worker": _EVERY_SLOT.translate(None, paused + batched),
        }
        slots = b"".join(waiting[each] for each in READY_FOR.difference(self._wanted.waiting_for))
        ready = ord(INDEX_STATES["ready"])
        if states.count(ready) == len(states):
            return slots
        return bytes(slot for slot in slots if slot < len(states) and states[slot] == ready)


def fold() -> Op[None]:
    """A store that takes no writes, as with a full disk, is searched without its last changes."""
    if (yield Command(("EXISTS", Key("index:log")))):
        with suppress(StoreUnavailable):
            yield Script("fold_index")


def _both(slots: bytes, others: bytes) -> bytes:
    return slots.translate(None, _EVERY_SLOT.translate(None, others))


def _states_of(wanted: Filter) -> list[str]:
    states = INDEX_STATES.keys() - {"deleted"}
    if wanted.status:
        states &= _PENDING if wanted.status == "pending" else {wanted.status}
    if wanted.waiting_for:
        states &= {"ready" if each in READY_FOR else each for each in wanted.waiting_for}
    if wanted.limited_by:
        states &= _PENDING
    if wanted.finished_since or wanted.finished_until:
        states &= FINISHED
    return sorted(INDEX_STATES[state] for state in states)


def _terms_of(wanted: Filter) -> tuple[list[str], list[list[str]]]:
    """A match has each value, and a term of each list. lua/search/index.lua gives tasks these."""

    def given(*names: str) -> list[str]:
        return [f"{name}={value}" for name in names if (value := getattr(wanted, name))]

    values = [f"meta.{key}={value}" for key, value in (wanted.meta or {}).items()]
    terms = [[term] for term in given("name", "queue")]
    if wanted.limited_by:
        terms.append([f"name={wanted.limited_by}", f"limit={wanted.limited_by}"])
    if wanted.priority not in (None, DEFAULT_PRIORITY):
        terms.append([f"priority={wanted.priority}"])
    if wanted.type:
        terms.append([f"name={wanted.type}", f"type={wanted.type}"])
    return values + given("parent", "key", "fair_key"), terms
