"""A tenant's audit log. See scripts/record_audit.lua for how it is bounded."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from taskflow.core.access.audit import Deed
from taskflow.core.errors import InvalidInput
from taskflow.store.calls import Command, Key, Op, Script, action_args
from taskflow.store.integrations.archive import AuditRecord

_RECORDS_PER_SCRIPT = 250


class Place(NamedTuple):
    """A record's id, in a form that sorts."""

    milliseconds: int
    sequence: int

    @classmethod
    def parse(cls, record_id: str) -> "Place":
        if parts := re.fullmatch(r"([0-9]{1,13})-([0-9]{1,9})", record_id):
            return cls(int(parts[1]), int(parts[2]))
        raise InvalidInput("is not a cursor of this list", "cursor")

    def __str__(self) -> str:
        return f"{self.milliseconds}-{self.sequence}"


def record(deeds: Sequence[Deed]) -> Op[None]:
    documents = [deed.model_dump(exclude_defaults=True) for deed in deeds]
    for first in range(0, len(documents), _RECORDS_PER_SCRIPT):
        chunk = documents[first : first + _RECORDS_PER_SCRIPT]
        yield Script("record_audit", action_args(records=chunk))


def record_refusal(deed: Deed) -> Op[None]:
    """With no receipt, of which a flood would leave many. A resend may be recorded twice."""
    yield Script("record_audit", {"records": [deed.model_dump(exclude_defaults=True)]})


def actions() -> Op[set[str]]:
    """Those that have been recorded."""
    return set(map(bytes.decode, (yield Command(("SMEMBERS", Key("audit:actions"))))))


def read(
    before: Place | None, oldest: Place, words: Sequence[str], count: int, with_steps: bool
) -> Op[tuple[list[AuditRecord], bool]]:
    """Up to `count` of each stream's latest that hold all of `words`, and whether an archived
    stream has run out."""
    kept = yield from _read("audit", before, oldest, words, count)
    refusals = yield from _read("audit_refusals", before, oldest, words, count)
    if not with_steps:
        return kept + refusals, len(kept) < count
    steps = yield from _read("audit_tasks", before, oldest, words, count)
    return kept + refusals + steps, min(len(kept), len(steps)) < count


def _read(
    stream: str, before: Place | None, oldest: Place, words: Sequence[str], count: int
) -> Op[list[AuditRecord]]:
    found: list[AuditRecord] = []
    args = {"stream": stream, "oldest": str(oldest), "words": words}
    while len(found) < count and (before is None or before > oldest):
        stretch = {"before": str(before) if before else False, "count": count - len(found)}
        entries, last = yield Script("read_audit", args | stretch)
        found += (AuditRecord.from_entry(*entry) for entry in entries)
        before = Place.parse(last.decode()) if last else oldest
    return found
