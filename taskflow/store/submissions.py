"""Storing new tasks: all of a submission, or none of it."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pydantic_core

from taskflow.core.bounds import SCRIPT_BYTES, SCRIPT_TASKS
from taskflow.core.errors import InvalidInput
from taskflow.core.models import Status
from taskflow.core.names import new_id
from taskflow.core.submission import NewTask
from taskflow.store.calls import Op, Script
from taskflow.store.claims import Claim


@dataclass(frozen=True, slots=True)
class Idempotency:
    """For 24 hours, a repeat of `key` gets the first answer, if `request` is the same."""

    key: str
    request: bytes


@dataclass(slots=True)
class Accepted:
    # In the order submitted. A repeat has the id of the task that it repeats.
    task_ids: list[str]
    # The status of each repeated task, by id. The others are new, and pending.
    repeats: dict[str, Status]
    workflow_id: str | None = None


def submit(
    tasks: Sequence[NewTask],
    idempotency: Idempotency | None = None,
    fence: Claim | None = None,
    workflow_id: str | None = None,
) -> Op[Accepted]:
    """Store tasks atomically. With `fence`, only while that attempt still owns its task.

    What is too large for one script is staged unseen, committed by one write and then unpacked,
    by the scheduler if this caller dies. A task comes after any of its dependencies in `tasks`.
    """
    args: dict[str, Any] = {}
    if idempotency:
        args["idempotency"] = {
            "key": _digest(idempotency.key.encode()),
            "request": _digest(idempotency.request),
        }
    if fence:
        args["fence"] = {"id": fence.id, "token": fence.token}
    if workflow_id:
        args["workflow"] = {"id": workflow_id, "size": len(tasks)}
    ids = [task.id for task in tasks]
    first, *rest = _chunks(tasks)
    if idempotency:
        args["answer"] = " ".join([workflow_id or "-", *ids])
    if rest:
        earlier, repeats = yield from _submit_staged(args, [first, *rest])
    else:
        args["chunk"] = first.header()
        earlier, repeats = yield Script("submit", args, first.payloads, acknowledges=True)
    if earlier:
        earlier_workflow, *ids = earlier.decode().split()
        workflow_id = workflow_id and earlier_workflow
    if not repeats:
        return Accepted(ids, {}, workflow_id)
    rows = [row.decode().split() for row in repeats]
    replaced = {proposed: actual for proposed, actual, _ in rows}
    statuses: dict[str, Any] = {actual: status for _, actual, status in rows}
    return Accepted([replaced.get(each, each) for each in ids], statuses, workflow_id)


def submit_workflow(
    tasks: Mapping[str, NewTask], idempotency: Idempotency | None = None, fence: Claim | None = None
) -> Op[tuple[str, dict[str, str]]]:
    """Store what `core.workflows.link` returned. Gives the workflow's id, and task ids by label."""
    workflow_id = new_id("flow")
    labelled = [
        NewTask(
            task.id,
            task.payload,
            {**task.fields, "workflow": workflow_id, "label": label},
            task.upstream,
        )
        for label, task in tasks.items()
    ]
    accepted = yield from submit(labelled, idempotency, fence, workflow_id)
    return accepted.workflow_id or workflow_id, dict(zip(tasks, accepted.task_ids, strict=True))


@dataclass(slots=True)
class _Chunk:
    """As much as one script may store. Its header is read by `Intake.admit` in lua/lib."""

    templates: list[Mapping[str, str]] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    uses: list[int] = field(default_factory=list)
    payloads: list[bytes] = field(default_factory=list)
    links: list[tuple[str, str, str, bool]] = field(default_factory=list)
    weight: int = 0
    size: int = 0

    def header(self) -> dict[str, Any]:
        return {
            "templates": self.templates,
            "ids": self.ids,
            "uses": self.uses,
            "links": self.links,
        }


def _chunks(tasks: Sequence[NewTask]) -> Iterator[_Chunk]:
    dependants = Counter(
        parent for task in tasks if task.upstream for parent in task.upstream.values()
    )
    earlier: set[str] = set()
    chunk = _Chunk()
    for task in tasks:
        if chunk.weight >= SCRIPT_TASKS or (
            chunk.ids and chunk.size + len(task.payload) > SCRIPT_BYTES
        ):
            yield chunk
            chunk = _Chunk()
        fields = task.fields
        if task.upstream:
            fields = {**fields, "blockers": str(len(task.upstream))}
        if dependants and task.id in dependants and task.id not in earlier:
            # Counted from birth, lest it finish and be pruned before its last dependant is stored.
            fields = {**fields, "needed_by": str(dependants[task.id])}
        if not chunk.templates or fields is not chunk.templates[-1]:
            chunk.templates.append(fields)
        chunk.ids.append(task.id)
        chunk.uses.append(len(chunk.templates))
        chunk.payloads.append(task.payload)
        chunk.weight += 1
        chunk.size += len(task.payload)
        if dependants:
            for label, parent in (task.upstream or {}).items():
                if chunk.weight >= SCRIPT_TASKS:
                    yield chunk
                    chunk = _Chunk()
                chunk.links.append((task.id, parent, label, parent in earlier))
                chunk.weight += 2
            if task.id in dependants and "unique" in fields:
                raise InvalidInput(
                    "a task with a unique_key cannot be a dependency in its own batch", "depends_on"
                )
            earlier.add(task.id)
    yield chunk


def _submit_staged(
    args: dict[str, Any], chunks: list[_Chunk]
) -> Op[tuple[bytes | None, list[bytes]]]:
    stage, length = new_id("stage"), 0
    for chunk in chunks:
        entries = [pydantic_core.to_json(chunk.header()), *chunk.payloads]
        yield Script("stage", {**args, "answer": "", "stage": stage, "offset": length}, entries)
        length += len(entries)
    earlier, repeats = yield Script(
        "submit", {**args, "stage": stage, "length": length}, acknowledges=True
    )
    more = not earlier
    while more:
        more, repeats = yield Script("unpack", {"stage": stage})
    return earlier, repeats


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
