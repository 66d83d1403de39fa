"""The exchanges of a worker over HTTP, which has no pool to number them or to watch its tasks.

It is registered like a pool, and its claims are made and ended by the same exchange. But the store
numbers its exchanges, and each claim has a lease of its own: a worker that restarts under its old
name must not keep alive the claims that it has forgotten.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from taskflow.core.errors import WrongState
from taskflow.core.tasks.failures import Failure
from taskflow.core.tasks.http_workers import MOST_HELD, Token
from taskflow.core.tasks.models import DEFAULT_TIMEOUT
from taskflow.store.calls import Command, Key, Op, Script
from taskflow.store.client.refusals import LeaseLost
from taskflow.store.execution import claims
from taskflow.store.execution.claims import MOST_PER_EXCHANGE, Appetite, Batch, Claim, Report
from taskflow.store.maintenance import Step
from taskflow.store.tasks import records

# `late` is running past its timeout. `revoked` has an outcome, but its handler may still run.
State = Literal["running", "late", "revoked", "completed", "gone"]

_SILENT = Failure("WorkerLost", "the worker stopped sending this claim's heartbeat")
_RECEIPT_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Standing:
    token: Token
    state: State
    timeout: float
    # Since it was claimed.
    seconds: float
    has_lapsed: bool

    def timed_out(self, lingering: bool) -> Report:
        message = f"the attempt ran past its timeout of {self.timeout:g} s"
        failure = Failure("TaskTimeout", message)
        return Report(bare(self.token), "timeout", b"", failure, self.seconds, lingering=lingering)


@dataclass(frozen=True, slots=True)
class Turn:
    # For one exchange. None if the worker is not registered.
    sequence: int | None
    held: int
    standings: list[Standing]


@dataclass(frozen=True, slots=True)
class Taken:
    claims: list[Claim]
    # As in a `Batch`.
    more: bool
    held: int


def bare(token: Token) -> Claim:
    """Enough of a claim to end it, or to fence a submission with."""
    return Claim(token.task_id, f"{token.worker_id}:{token.sequence}", "", b"")


def token_of(claim: Claim) -> Token:
    return Token.of(claim.token.rpartition(":")[0], claim.ticket)


def take(
    worker_id: str, lease: float, most: int, queues: Sequence[str], receipt: str | None = None
) -> Op[Taken | None]:
    """None if the worker has to register. A repeat of `receipt` gets the claims that are left."""
    key = receipt and _receipt_key("claimed", f"{worker_id} {receipt}")
    if key and (earlier := (yield Command(("GET", key)))):
        tickets = yield from claims.tickets(worker_id)
        tokens = [Token.of(worker_id, t) for t in tickets if t.endswith(f":{earlier.decode()}")]
        turn = yield from _renew(worker_id, lease, tokens, beats=True)
        found = []
        for each in turn.standings:
            if each.state == "running" and (claim := (yield from read(each.token))):
                found.append(claim)
        if found:
            return Taken(found, True, turn.held)
    while (turn := (yield from _renew(worker_id, lease))).sequence:
        if key:
            yield Command(("SET", key, turn.sequence, "EX", _RECEIPT_SECONDS))
        room = max(0, min(most, MOST_PER_EXCHANGE, MOST_HELD - turn.held))
        if batch := (yield from _exchange(worker_id, turn, [], Appetite(room, 0, queues))):
            return Taken(batch.claims, batch.more, batch.held)
    return None


def read(token: Token) -> Op[Claim | None]:
    """With its payload and its mask. None once the task has had another claim."""
    stored = bare(token).token
    if not (found := (yield Script("read_claim", {"id": token.task_id, "token": stored}))):
        return None
    row, secrets, redact = found
    (claim,) = claims.claims_from(stored, row)
    claim.redact = [*claim.redact, *redact.decode().split()]
    paths = " ".join(claim.redact).encode()
    fields = {"name": row[0], "payload": claim.payload, "redact": paths, "former_secrets": secrets}
    claim._mask = records.mask(fields)
    return claim


def beat(token: Token, lease: float) -> Op[Standing]:
    """Renews the claim's lease, unless it has been revoked: then it has that long to stop."""
    turn = yield from _renew(token.worker_id, lease, [token], beats=True)
    if turn.standings[0].state == "late":
        yield from _report(token.worker_id, lease, [token], _overdue)
    return turn.standings[0]


def end(worker_id: str, lease: float, reports: Sequence[Report]) -> Op[list[bool]]:
    """Says of each report whether it is its claim's outcome. A repeat gets the same answer."""
    tokens = [token_of(report.claim) for report in reports]
    first = dict(zip(reversed(tokens), reversed(reports), strict=True))

    def judge(standing: Standing) -> Report | None:
        if standing.state == "running":
            return replace(first[standing.token], seconds=standing.seconds)
        if standing.state == "late":
            return standing.timed_out(lingering=False)
        return Report(bare(standing.token), "unstarted") if standing.state == "revoked" else None

    standings = yield from _report(worker_id, lease, list(first), judge)
    states, verdicts = {each.token: each.state for each in standings}, []
    for token, report in zip(tokens, reports, strict=True):
        is_new = states[token] == "running" and first[token].ending == report.ending
        if report.ending == "completed":
            verdicts.append(is_new or states[token] == "completed")
            continue
        # The task moves on to other claims, and so cannot show how this one ended.
        key = _receipt_key("failed", str(token))
        if is_new:
            yield Command(("SET", key, "1", "EX", _RECEIPT_SECONDS))
        verdicts.append(is_new or bool((yield Command(("EXISTS", key)))))
    return verdicts


def sweep() -> Op[Step]:
    """End the claims that have passed their timeout or their lease."""
    due, in_reprieve, more = yield Script("due_http_workers")
    count = 0

    def judge(standing: Standing) -> Report | None:
        nonlocal count
        report = _overdue(replace(standing, has_lapsed=False) if in_reprieve else standing)
        count += report is not None
        return report

    for worker_id in (each.decode() for each in due):
        tokens = [Token.of(worker_id, each) for each in (yield from claims.tickets(worker_id))]
        for start in range(0, len(tokens), MOST_PER_EXCHANGE):
            yield from _report(worker_id, None, tokens[start:][:MOST_PER_EXCHANGE], judge)
    return Step(count, 0 if more else None)


def once(token: Token, request: bytes, operation: Op[None]) -> Op[None]:
    """Do what a heartbeat asks for, unless the claim's last one was the same request."""
    key, digest = _receipt_key("beat", str(token)), hashlib.sha256(request).digest()
    if (yield Command(("GET", key))) != digest:
        yield from operation
        yield Command(("SET", key, digest, "EX", _RECEIPT_SECONDS))


def _overdue(standing: Standing) -> Report | None:
    if standing.state == "late":
        return standing.timed_out(lingering=not standing.has_lapsed)
    if standing.has_lapsed and standing.state in ("running", "revoked"):
        claim, seconds = bare(standing.token), standing.seconds
        return Report(claim, "lost", failure=_SILENT, seconds=seconds, in_company=True)
    return None


def _report(
    worker_id: str,
    lease: float | None,
    tokens: Sequence[Token],
    judge: Callable[[Standing], Report | None],
) -> Op[list[Standing]]:
    """Gives how the claims stood just before."""
    while True:
        turn = yield from _renew(worker_id, lease, tokens)
        reports = [report for each in turn.standings if (report := judge(each))]
        if not reports or (yield from _exchange(worker_id, turn, reports, Appetite(0))):
            return turn.standings


def _exchange(
    worker_id: str, turn: Turn, reports: Sequence[Report], appetite: Appetite
) -> Op[Batch | None]:
    """None if another process's exchange, or an eviction, has come first. Begin again."""
    assert turn.sequence
    try:
        return (yield from claims.exchange(worker_id, turn.sequence, reports, appetite))
    except (WrongState, LeaseLost):
        return None


def _renew(
    worker_id: str, lease: float | None, tokens: Sequence[Token] = (), beats: bool = False
) -> Op[Turn]:
    args = {
        "worker": worker_id,
        "lease": int(lease * 1e6) if lease else False,
        "tickets": [token.ticket for token in tokens],
        "beats": beats,
    }
    sequence, held, rows = yield Script("renew_http_worker", args)
    now, standings = int(sequence or 0), []
    for token, (is_held, status, text, lease_end) in zip(tokens, rows, strict=True):
        timeout, seconds = float(text or DEFAULT_TIMEOUT), max(now - token.sequence, 0) / 1e6
        state: State = "completed" if status == b"completed" else "gone"
        if now and is_held:
            state = (
                "revoked" if status != b"running" else "late" if seconds > timeout else "running"
            )
        standings.append(Standing(token, state, timeout, seconds, lease_end < now))
    return Turn(now or None, held, standings)


def _receipt_key(kind: str, subject: str) -> Key:
    return Key(f"receipt:{kind}:{hashlib.sha256(subject.encode()).hexdigest()[:32]}")
