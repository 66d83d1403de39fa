"""What a worker does to tasks: claim them, work on them and report how they ended."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from taskflow.core.masking import Mask
from taskflow.core.tasks.failures import Failure
from taskflow.core.tasks.models import DEFAULT_MAX_RETRIES, DEFAULT_TIMEOUT, LogLine
from taskflow.core.times import from_micros
from taskflow.store.blobs import references
from taskflow.store.calls import Command, Key, Meanwhile, Op, Script

# Each way, so that one exchange takes no longer than `SCRIPT_TASKS` allows.
MOST_PER_EXCHANGE = 250
# Claims, and completions that go in lots, take Redis less than a third of the time.
MOST_IN_LOTS = 3 * MOST_PER_EXCHANGE

Ending = Literal[
    "completed",
    "error",  # Uses a retry, and waits at least `delay`.
    "permanent",  # Goes to the dead-letter queue at once.
    "timeout",
    "released",  # Was started, and runs again after `delay` with no retry used.
    "suspended",  # Runs again, as the same attempt, when one of its `waits` is over.
    "lost",  # The process that ran it alone has died.
    "unstarted",  # Goes back to the front of its queue, with no attempt recorded.
    "deferred",  # Is for another version: goes back after a delay, with `failure` as its note.
]


@dataclass(slots=True)
class Claim:
    """The right to run one attempt of a task."""

    id: str
    token: str
    name: str
    payload: bytes
    # With a version, its completion can go in a lot, which lua/tasks/completions.lua describes.
    version: str | None = None
    created_at: bytes = b""
    # For how many microseconds it had been ready.
    waited: int = 0
    # Its priority, a space and its fairness key, each empty if it is the default.
    group: bytes = b""
    attempt: int = 1
    timeout: float = DEFAULT_TIMEOUT
    selector: str | None = None
    retries: int = 0
    max_retries: int = DEFAULT_MAX_RETRIES
    losses: int = 0
    # It has run before, and may have saved steps.
    resumed: bool = False
    scheduled_for: datetime | None = None
    # The submitter's W3C trace context, as JSON.
    trace: str | None = None
    redact: Sequence[str] = ()
    # Set while the payload has references to results, which `core.tasks.references` describes.
    result_marker: str | None = None
    # For a batch, the claims of all its elements. This one is the first of them.
    elements: Sequence["Claim"] = field(default=(), repr=False, compare=False)
    _mask: Mask | None = None

    @property
    def mask(self) -> Mask:
        """Whatever an attempt says, in an error, a log line or a note, goes through this."""
        self._mask = self._mask or Mask(self.payload, self.redact)
        return self._mask

    @property
    def ticket(self) -> str:
        """How the store lists this claim among its worker's."""
        return f"{self.id}:{self.token.rpartition(':')[2]}"


@dataclass(slots=True)
class Report:
    """How an attempt ended. For a claim that was revoked, it only says that the handler is done."""

    claim: Claim
    ending: Ending
    result: bytes = b""
    failure: Failure | None = None
    seconds: float = 0
    delay: float = 0
    # The handler's thread is still running. The task's retry waits for a second report.
    lingering: bool = False
    # The call that had this element in its batch failed, and nobody knows which one was at fault.
    whole_batch: bool = False
    # More fields to mask, such as where the result held a `SecretStr`.
    redact: Sequence[str] = ()
    waits: Sequence[str] = ()
    # It was lost beside others, so the crash may not be its own.
    in_company: bool = False

    @property
    def goes_in_lot(self) -> bool:
        is_plain = self.ending == "completed" and not self.redact
        return is_plain and bool(self.claim.version) and self.result[:1] != references.MARK


class Packed:
    """Reports as an exchange sends them: some by themselves, and the rest in lots."""

    def __init__(self, reports: Sequence[Report] = ()) -> None:
        self.singles: list[list[Any]] = []
        self.lots: list[dict[str, Any]] = []
        self.single_results: list[bytes] = []
        self.lot_results: list[bytes] = []
        self.add(reports)

    def add(self, reports: Sequence[Report]) -> None:
        lots: dict[tuple[str, str, str | None], list[Report]] = defaultdict(list)
        for report in reports:
            if report.goes_in_lot:
                claim = report.claim
                lots[claim.token, claim.name, claim.version].append(report)
            else:
                self.singles.append(_report_args(report))
                self.single_results.append(report.result)
        for lot in lots.values():
            self.lots.append(_lot_args(lot))
            self.lot_results += [report.result for report in lot]


@dataclass(slots=True)
class Appetite:
    """What a worker can take: `now` tasks for its free slots, and `ahead` more to keep in hand."""

    now: int
    ahead: int = 0
    queues: Sequence[str] = ()
    # With these, the store waits for a wake-up before it looks, but no longer than `wait_seconds`.
    wake_up_lists: Sequence[Key] = ()
    wait_seconds: float = 0


@dataclass
class Batch:
    """The answer to an exchange. A busy pool reads its claims while the next one is under way."""

    token: str
    # As lua/claiming/rows.lua writes them, at the time `now`.
    rows: list[list[Any]]
    now: int
    # Ready tasks remain, so there is no need to wait for a wake-up.
    more: bool
    # How many claims the store has on record for this worker.
    held: int
    # Seconds until a batch that is gathering will be due.
    next_in: float | None = None

    @cached_property
    def claims(self) -> list[Claim]:
        found: list[Claim] = []
        for row in self.rows:
            found += (_batch if _is_of_batch(row) else claims_from)(self.token, row, self.now)
        return found

    @cached_property
    def calls(self) -> int:
        """The length of `claims`."""
        return sum(1 if _is_of_batch(row) else _claims_in(row) for row in self.rows)

    @cached_property
    def tasks(self) -> int:
        """The same, with every element of a batch counted."""
        parts = (part for row in self.rows for part in (row if _is_of_batch(row) else [row]))
        return sum(map(_claims_in, parts))


def exchange(
    worker_id: str,
    sequence: int,
    reports: Sequence[Report] | Packed,
    appetite: Appetite,
    meanwhile: Meanwhile | None = None,
) -> Op[Batch]:
    """Report finished attempts and claim new ones, in one step.

    `sequence` rises with each exchange. After a fault, send the same one again: it gets the same
    batch. Raises `LeaseLost`, or `StoreFull` if there is no room for what would have to stay.
    """
    packed = reports if isinstance(reports, Packed) else Packed(reports)
    args = {
        "worker": worker_id,
        "sequence": sequence,
        "reports": packed.singles,
        "lots": packed.lots,
        "now": appetite.now,
        "ahead": appetite.ahead,
        "queues": appetite.queues,
    }
    results = packed.single_results + packed.lot_results
    script = Script("exchange", args, results, lasts=True, meanwhile=meanwhile)
    if appetite.wake_up_lists:
        script.after = _waiting(appetite.wake_up_lists, appetite.wait_seconds)
    rows, more, held, next_in, now = yield script
    return Batch(f"{worker_id}:{sequence}", rows, now, bool(more), held, next_in and next_in / 1e6)


def tickets(worker_id: str) -> Op[list[str]]:
    """The claims that the store has on record for a worker."""
    members = yield Command(("SMEMBERS", Key(f"worker:{worker_id}:claims")))
    return [member.decode() for member in members]


def wake_up_lists(worker_id: str, queues: Sequence[str]) -> Op[list[Key]]:
    """Where a worker hears of work in its queues, and of work that others have set aside for it."""
    digest = yield Command(("HGET", Key(f"worker:{worker_id}"), "catalog"))
    names = (*(queues or ["*"]), f"catalog:{(digest or b'').decode()}", f"worker:{worker_id}")
    return [Key(f"wake:{name}") for name in names]


def await_work(keys: Sequence[Key], seconds: float) -> Op[bool]:
    """Block until there may be ready work. Wake-ups are hints: one may be missed or stale."""
    return (yield _waiting(keys, seconds)) is not None


def wake(worker_id: str) -> Op[None]:
    """Send a wake-up to this worker alone."""
    yield Script("wake", {"worker": worker_id})


def annotate(claim: Claim, lines: Sequence[LogLine]) -> Op[bool]:
    """Store log lines. False means that the attempt has been revoked."""
    blobs = [line.model_dump_json().encode() for line in lines]
    return bool((yield Script("annotate", {"id": claim.id, "token": claim.token}, blobs)))


def report_cost(claim: Claim, actual: int) -> Op[None]:
    """Correct how much of its rate this attempt has used."""
    yield Script("report_cost", {"id": claim.id, "token": claim.token, "cost": actual})


def upstream_ids(task_id: str) -> Op[dict[str, str]]:
    """The id of each dependency, by label."""
    reply = yield Command(("HGETALL", Key(f"upstream:{task_id}")))
    return {
        label.decode(): parent.decode()
        for label, parent in zip(reply[::2], reply[1::2], strict=True)
    }


def failure_args(failure: Failure, payload: bytes = b"") -> dict[str, str]:
    """A failure as the scripts store it: JSON that they only join together."""
    brief = {"type": failure.type, "message": failure.message}
    if failure.code:
        brief["code"] = failure.code
    return {
        "brief": json.dumps(brief, ensure_ascii=False),
        "full": json.dumps({**brief, "traceback": failure.traceback}, ensure_ascii=False),
        "type": failure.type,
        **failure.fingerprint(payload)._asdict(),
    }


def _waiting(keys: Sequence[Key], seconds: float) -> Command:
    return Command(("BRPOP", *keys, seconds), blocks=seconds)


def _lot_args(lot: list[Report]) -> dict[str, Any]:
    claims = [report.claim for report in lot]
    return {
        "token": claims[0].token,
        "name": claims[0].name,
        "version": claims[0].version,
        "ids": [claim.id for claim in claims],
        "stamps": b"".join([claim.created_at.zfill(16) for claim in claims]),
        "runs": [int(report.seconds * 1e6) for report in lot],
        "waits": [claim.waited if claim.waited > 0 else 0 for claim in claims],
    }


def _report_args(report: Report) -> list[Any]:
    claim = report.claim
    row: list[Any] = [claim.id, claim.token, report.ending, int(report.seconds * 1e6)]
    if report.ending != "completed":
        details: dict[str, Any] = {
            "delay": int(min(report.delay, 1e9) * 1e6),
            "lingering": report.lingering,
            "whole_batch": report.whole_batch,
            "waits": report.waits,
            "in_company": report.in_company,
        }
        if report.failure:
            failure = report.failure.masked(claim.mask)
            details |= {"failure": failure_args(failure, claim.payload), "note": failure.message}
        row.append(details)
    elif report.redact:
        row.append({"redact": " ".join(dict.fromkeys([*claim.redact, *report.redact]))})
    return row


def _is_of_batch(row: list[Any]) -> bool:
    return type(row[0]) is list


def _claims_in(row: list[Any]) -> int:
    return (len(row) - 5) // 4


def _batch(token: str, rows: list[list[Any]], now: int) -> list[Claim]:
    elements = [claim for row in rows for claim in claims_from(token, row, now)]
    elements[0].elements = elements
    return elements[:1]


def claims_from(token: str, row: list[Any], now: int = 0) -> list[Claim]:
    """Reads what lua/claiming/rows.lua writes."""
    values = iter(row)
    name, priority, version, ready_at, unusual = islice(values, 5)
    name, version, claims = name.decode(errors="replace"), version and version.decode(), []
    for task_id, payload, stamp, key in zip(values, values, values, values, strict=True):
        waited = now - int(ready_at or stamp)
        claim = Claim(task_id.decode(), token, name, payload, version, stamp, waited)
        if priority or key:
            claim.group = b"%b %b" % (priority or b"", key or b"")
        claims.append(claim)
    if unusual:
        fields = json.loads(unusual.decode(errors="replace"))
        for claim in claims:
            _add_unusual(claim, fields)
    return claims


def _add_unusual(claim: Claim, fields: dict[str, Any]) -> None:
    claim.attempt = fields["attempt"]
    claim.timeout = float(fields.get("timeout", claim.timeout))
    claim.selector = fields.get("selector")
    claim.retries = int(fields.get("retries", 0))
    claim.max_retries = int(fields.get("max_retries", claim.max_retries))
    claim.losses = int(fields.get("losses", 0))
    claim.resumed = claim.attempt > 1 or "resumes" in fields
    claim.trace = fields.get("trace")
    claim.result_marker = fields.get("result_marker")
    claim.redact = fields.get("redact", "").split()
    if "scheduled_for" in fields:
        claim.scheduled_for = from_micros(fields["scheduled_for"])
