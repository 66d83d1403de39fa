"""What a running task saves, and reads back in a replay: its steps and its waits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from taskflow.core.errors import TaskCancelled, TaskFailed
from taskflow.core.names import new_id
from taskflow.core.tasks.models import ErrorInfo
from taskflow.core.tasks.steps import StepKind
from taskflow.core.tasks.submission import NewTask
from taskflow.core.times import from_micros, to_micros
from taskflow.store.blobs import values
from taskflow.store.blobs.references import size_of
from taskflow.store.calls import Command, Key, Meanwhile, Op, Script
from taskflow.store.checks.room import with_room
from taskflow.store.execution.claims import Claim
from taskflow.store.tasks import submissions


@dataclass(slots=True)
class FinishedStep:
    claim: Claim
    key: str
    result: bytes
    # For the timeline: JSON with `key` and `label`, and perhaps `seconds`, `input` and `result`.
    entry: bytes


@dataclass(slots=True)
class Wait:
    """One sleep, signal, call or map. lua/durable/waits.lua says what is `stored`."""

    kind: StepKind
    label: str
    # Counts the uses of this kind and label.
    number: int
    # Of what it was given, by which uses of one label are told apart.
    digest: str = ""
    stored: dict[str, Any] = field(default_factory=dict)
    # The signal, or the result of a single child, if that came with it.
    value: bytes | None = None
    unfinished: int = 0
    failed: int = 0
    finished_at: bytes | str | None = None

    @property
    def key(self) -> str:
        return f"{self.kind} {self.number} {self.label}"

    @property
    def is_over(self) -> bool:
        return not self.unfinished if "prefix" in self.stored else "finished_at" in self.stored

    @property
    def seen_at(self) -> int:
        """When a run first found it over, or 0. Only async runs note that for children."""
        noted = self.stored.get("seen_at") or self.stored.get("finished_at")
        return int(noted) if noted and self.is_over else 0

    @property
    def has_signal(self) -> bool:
        return "field" in self.stored

    def child_id(self, place: int) -> str:
        return f"{self.stored['prefix']}-{place}"

    @staticmethod
    def read(key: str, row: Sequence[Any]) -> "Wait":
        kind: Any
        kind, number, label = key.split(" ", 2)
        text, value, unfinished, failed, ended_at = row
        stored = json.loads(text)
        finished_at = stored.get("finished_at") or (None if unfinished else ended_at)
        digest = stored["digest"]
        return Wait(
            kind, label, int(number), digest, stored, value, unfinished, failed, finished_at
        )


@dataclass(slots=True)
class Journal:
    # None for a result that is too much to send with the others.
    steps: dict[str, bytes | None] = field(default_factory=dict)
    waits: list[Wait] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Origin:
    """What a task was submitted with, beyond its claim."""

    created_at: datetime
    meta: dict[str, str]
    # The stored fields of its fairness key and weight.
    fairness: dict[str, str]


def read(task_id: str) -> Op[Journal]:
    steps, waits = yield Script("read_journal", {"id": task_id})
    return Journal(
        {key.decode(): None if size_of(result) else result for key, result in steps},
        [Wait.read(key.decode(), row) for key, row in waits],
    )


def read_step(task_id: str, key: str) -> Op[bytes | None]:
    saved: bytes | None = yield Command(("HGET", Key(f"steps:{task_id}"), key))
    return saved and (yield from values.resolve(saved))


def save_step(claim: Claim, key: str, result: bytes, entry: bytes | None = None) -> Op[None]:
    """`entry` is as in `FinishedStep`. Raises `AttemptRevoked` or `StoreFull`."""
    args = {"id": claim.id, "token": claim.token, "key": key}
    result = yield from values.put(result, "result", holder=claim)
    entry = entry or to_json({"key": key, "label": key})
    yield from with_room(Script("save_step", args, [result, entry], lasts=True))


def save_steps(steps: Sequence[FinishedStep], meanwhile: Meanwhile | None = None) -> Op[list[bool]]:
    """Whether each one was stored. `save_step` says why one was not."""
    args = {"steps": [(step.claim.id, step.claim.token, step.key) for step in steps]}
    blobs = [blob for step in steps for blob in (step.result, step.entry)]
    script = Script("save_steps", args, blobs, lasts=True, meanwhile=meanwhile)
    return list(map(bool, (yield script)))


def check(
    claim: Claim, wait: Wait, end: float | datetime | None = None, is_secret: bool = False
) -> Op[Wait]:
    """A sleep or a wait for a signal as it now is. A new one lasts until `end`, or so long."""
    return _check(claim, wait, **_as_new(wait, end, is_secret))


def begin(
    claim: Claim, wait: Wait, end: float | datetime | None, is_secret: bool = False
) -> Op[Wait]:
    """Stores a sleep or a wait for a signal, and leaves it to `check` to end it."""
    return _check(claim, wait, only_begin=True, **_as_new(wait, end, is_secret))


def _as_new(wait: Wait, end: float | datetime | None, is_secret: bool) -> dict[str, Any]:
    new: dict[str, Any] = {"digest": wait.digest}
    if wait.kind == "signal":
        new |= {"name": wait.label, "is_secret": is_secret}
    if isinstance(end, datetime):
        return {"wait": new | {"deadline": str(max(to_micros(end), 0))}}
    return {"wait": new, "length": end is not None and round(end * 1e6)}


def set_aside(claim: Claim, wait: Wait, note: str) -> Op[Wait]:
    """Go on waiting, as if the signal that it received had not come."""
    return _check(claim, wait, unfit=wait.stored["field"], note=note)


def start_children(claim: Claim, wait: Wait, tasks: Sequence[NewTask]) -> Op[Wait]:
    """Stores the wait and all of its children, or nothing."""
    stored = {"digest": wait.digest, "prefix": new_id("task"), "size": len(tasks)}
    wait = replace(wait, stored=stored, unfinished=len(tasks))
    for place, task in enumerate(tasks):
        task.id = wait.child_id(place)
    yield from submissions.submit(tasks, fence=claim, wait={"key": wait.key, "wait": stored})
    return wait


def outcomes(task_id: str, wait: Wait, first: int) -> Op[list[bytes | TaskFailed | TaskCancelled]]:
    """A page of them, for a wait that is over."""
    if wait.value is not None:
        return [(yield from values.resolve(wait.value))]
    args = {"id": task_id, "first": first, "failed": wait.failed}
    rows = yield Script("read_children", wait.stored | args)
    page: list[bytes | TaskFailed | TaskCancelled] = []
    for place, (result, failure) in enumerate(rows, first):
        if size_of(result):  # It is more than a page by itself.
            return [*page, (yield from values.resolve(result))]
        page.append(result or _failure(wait.child_id(place), failure))
    return page


def origin(task_id: str) -> Op[Origin]:
    names = ("fair_key", "fair_weight")
    created_at, meta, *fairness = yield Command(
        ("HMGET", Key(f"task:{task_id}"), "created_at", "meta", *names)
    )
    inherited = {name: value.decode() for name, value in zip(names, fairness, strict=True) if value}
    return Origin(from_micros(created_at or 0), json.loads(meta or b"{}"), inherited)


def _check(claim: Claim, checked: Wait, **args: Any) -> Op[Wait]:
    args |= {"id": claim.id, "token": claim.token, "key": checked.key}
    return Wait.read(checked.key, (yield Script("check_wait", args, lasts=True)))


def _failure(child_id: str, error: bytes | None) -> TaskFailed | TaskCancelled:
    """A child that has neither a result nor an error was cancelled or deleted."""
    if error in (None, b"null"):
        return TaskCancelled(child_id)
    return TaskFailed(child_id, ErrorInfo.model_validate_json(error or b""))
