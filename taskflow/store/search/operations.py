"""Cancelling, retrying or deleting all the tasks that meet a filter.

An operation lists its tasks when it is made, and checks each against the filter again as it acts.
All of it is in the store, so any process can take its next step.
"""

import heapq
from collections.abc import Iterator, Mapping
from itertools import groupby, islice

import pydantic_core

from taskflow.core.access.audit import TASKFLOW, Actor, Deed
from taskflow.core.names import new_id
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.operations import Action, Operation
from taskflow.core.times import from_micros
from taskflow.store.access import audit
from taskflow.store.calls import Command, Key, Op, Script, action_args, pairs
from taskflow.store.maintenance import Step, take_turn
from taskflow.store.search.candidates import stored_filter
from taskflow.store.tasks import listing

_TASKS_A_STEP, _STEPS_AN_UPLOAD = 200, 100
_TURN_SECONDS = 2
_REFUSED = "refused: "


def hold(
    action: Action,
    wanted: Filter,
    delay: float = 0,
    archived: Op[dict[int, str]] | None = None,
    operation_id: str | None = None,
    trial: int | None = None,
) -> Op[Operation]:
    """Choose the tasks, and do nothing to them yet.

    `archived` finds the ids of more of them, to be deleted, by their stamps and newest first.
    If an operation already has the id, that is the one.
    """
    operation_id = operation_id or new_id("op")
    matching = pydantic_core.to_json(stored_filter(wanted)).decode()
    if action == "delete":
        yield Script("watch_pruning", {"id": operation_id, "filter": matching})
    # Redis first: a task that is pruned between the two reads is then in both, not in neither.
    stamps = yield from listing.stamps(wanted)
    entries = _entries(action, stamps, (yield from archived) if archived else {})
    upload, offset, matched = {"id": operation_id, "upload": new_id("upload")}, 0, 0
    while some := list(islice(entries, _TASKS_A_STEP * _STEPS_AN_UPLOAD)):
        steps = [
            " ".join(some[first : first + _TASKS_A_STEP]).encode()
            for first in range(0, len(some), _TASKS_A_STEP)
        ]
        yield Script("stage_operation", upload | {"offset": offset}, steps)
        offset, matched = offset + len(steps), matched + len(some)
    fields = {
        "action": action,
        "filter": wanted.for_audit(),
        "stored_filter": matching,
        "delay": str(int(delay * 1e6)),
        "matched": str(matched),
        **({"trial": str(trial)} if trial else {}),
    }
    flat = [word for field in fields.items() for word in field]
    yield Script("stage_operation", upload | {"offset": offset, "fields": flat})
    return (yield from get(operation_id))


def start(
    operation_id: str, delay: float | None = None, trial: int | None = None, by: Actor = TASKFLOW
) -> Op[Operation]:
    """From now on it will be finished, whichever processes die. A second start does nothing.

    `delay` and `trial` take the place of those that it was made with.
    """
    micros = None if delay is None else str(int(delay * 1e6))
    args = action_args(id=operation_id, to="running", delay=micros, trial=trial and str(trial))
    args["by"] = by.model_dump_json(exclude_none=True)
    _, fields, _ = yield Script("steer_operation", args)
    return _operation(operation_id, fields)


def cancel(operation_id: str) -> Op[Operation]:
    """What it has done stays done."""
    _, fields, _ = yield Script("steer_operation", action_args(id=operation_id, to="cancelled"))
    return _operation(operation_id, fields)


def get(operation_id: str) -> Op[Operation]:
    ((_, fields, _),) = yield Script("read_operations", {"id": operation_id})
    return _operation(operation_id, fields)


def running() -> Op[list[Operation]]:
    """Oldest first."""
    rows = yield Script("read_operations")
    found = [_operation(each.decode(), fields) for each, fields, _ in rows if fields]
    return sorted(found, key=lambda operation: operation.created_at)


def step(
    operation_id: str | None = None, audited: bool = True
) -> Op[tuple[Operation, float] | None]:
    """Gives the operation, and the seconds until its next step. None if none runs."""
    args = {"id": operation_id or False, "audited": audited}
    answer = yield Script("step_operation", args, lasts=True)
    if not answer:
        return None
    found, fields, next_in = answer
    return _operation(found.decode(), fields), next_in / 1e6


def finish(operation_id: str, audited: bool = True) -> Op[Operation]:
    """Take steps until it has ended, or waits for its trial, which is left to `work`."""
    while True:
        stepped = yield from step(operation_id, audited)
        assert stepped
        operation, next_in = stepped
        if operation.status != "running" or next_in:
            return operation


def carry_out(held: Operation, by: Actor) -> Op[Operation]:
    """Start it, and go as far as `finish` does."""
    yield from start(held.operation_id, by=by)
    # A caller with a role came through the API, which records the request and its outcome.
    if audited := by.role is None:
        what = {"action": f"{held.action}_by_filter", "target": held.operation_id}
        deed = dict(by) | what | {"outcome": "done", "status": 200, "detail": held.for_audit()}
        yield from audit.record([Deed.model_validate(deed)])
    return (yield from finish(held.operation_id, audited))


def work(holder: str) -> Op[Step]:
    """A pass, for operations whose caller has gone. One process does it, lest they crowd Redis."""
    if not (yield Command(("EXISTS", Key("operations")))):
        return Step(0)
    has_turn = yield from take_turn("operations", holder, _TURN_SECONDS, False)
    stepped = (yield from step()) if has_turn else None
    return Step(int(not stepped[1]), stepped[1]) if stepped else Step(0)


def _entries(action: Action, stamps: list[int], archived: Mapping[int, str]) -> Iterator[str]:
    """Made as they are uploaded: all of them at once would hold up an event loop.

    Retries keep their order. The rest begin with the newest, since to cancel a task before its
    dependants would set some of them going.
    """
    ordered = reversed(stamps) if action == "retry" else heapq.merge(stamps, archived, reverse=True)
    for stamp, _ in groupby(ordered):
        yield f"{stamp}:{archived[stamp]}" if stamp in archived else str(stamp)


def _operation(operation_id: str, reply: list[bytes]) -> Operation:
    fields = {name: value.decode() for name, value in pairs(reply).items()}
    reasons = {
        name.removeprefix(_REFUSED): int(count)
        for name, count in fields.items()
        if name.startswith(_REFUSED)
    }
    return Operation.model_validate(
        {"done": 0}
        | fields
        | {
            "operation_id": operation_id,
            "refused": sum(reasons.values()),
            "reasons": reasons,
            "trying": [entry.rpartition(":")[0] for entry in fields.get("trying", "").split()],
            "created_at": from_micros(fields["created_at"]),
            "finished_at": from_micros(fields["finished_at"]) if "finished_at" in fields else None,
        }
    )
