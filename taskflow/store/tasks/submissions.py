"""Storing new tasks: all of a submission, or none of it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pydantic_core

from taskflow.core.bounds import MAX_VALUE_BYTES, SCRIPT_BYTES, SCRIPT_TASKS
from taskflow.core.errors import InvalidInput
from taskflow.core.names import new_id
from taskflow.core.tasks.catalog import CALLBACK
from taskflow.core.tasks.models import Status
from taskflow.core.tasks.submission import NewTask
from taskflow.store.blobs import values
from taskflow.store.blobs.references import Reference
from taskflow.store.calls import Op, Script
from taskflow.store.checks.room import with_room
from taskflow.store.execution.claims import Claim

# What a staged task takes once it is unpacked, beside its payload.
_BYTES_PER_TASK = 400
# Tasks that are alike and have none of these take a quarter of the time, so a script takes more.
_SLOW_TO_STORE = frozenset({"delay", "run_at", "expires", "expires_at", "unique", "needs"})
_MOST_ALIKE = 2 * SCRIPT_TASKS
# Fields that are only stored, or name a queue or a limit.
_PLAIN = frozenset(
    {"name", "type", "selector", "queue", "priority", "key", "limit", "meta", "redact", "trace"}
    | {"max_retries", "timeout", "backoff", "callback_url"}
)


@dataclass(frozen=True, slots=True)
class Idempotency:
    """For 24 hours, a repeat of `key` gets the first answer, if `request` is the same."""

    key: str
    request: bytes


@dataclass(frozen=True, slots=True)
class OutboxRow:
    """Any later send of the same row gets the first answer. `read_at` is from `outbox.begin`."""

    id: str
    read_at: int


@dataclass(slots=True)
class Accepted:
    # In the order submitted; a workflow's, by label. A repeat has the id of the earlier task.
    task_ids: list[str]
    # The status of each repeated task, by id. The others are new, and pending.
    repeats: dict[str, Status]
    # For each id, false if it is that of a task which was there before.
    created: list[bool]
    workflow_id: str | None = None


def submit(
    tasks: Sequence[NewTask],
    idempotency: Idempotency | None = None,
    fence: Claim | None = None,
    workflow_id: str | None = None,
    wait: Mapping[str, Any] | None = None,
    row: OutboxRow | None = None,
    inbox: Mapping[str, Any] | None = None,
) -> Op[Accepted]:
    """Store tasks atomically. With `fence`, only while that attempt still owns its task.

    What is too large for one script is staged unseen, committed by one write and then unpacked,
    by the scheduler if this caller dies. A task comes after any of its dependencies in `tasks`.
    With `wait`, they are the children that the fence's task waits for. With `inbox`, they take the
    place of those entries of it.
    """
    has_extras = idempotency or fence or workflow_id or wait or row or inbox
    if not has_extras and (plain := _plain_script(tasks)):
        ids = plain.args["ids"]
        if repeats := (yield from with_room(plain)):
            return _with_repeats(tasks, ids, repeats)
        return Accepted(ids, {}, [True] * len(ids))
    args: dict[str, Any] = {}
    if idempotency:
        args["idempotency"] = {
            "key": _digest(idempotency.key.encode()),
            "request": _digest(idempotency.request),
        }
    if fence:
        args["fence"] = {"id": fence.id, "token": fence.token}
    if inbox:
        args["inbox"] = inbox
    if wait:
        args["wait"] = wait
    if row:
        args["row"] = {"id": row.id, "read_at": row.read_at}
    if workflow_id:
        args["workflow"] = {"id": workflow_id, "size": len(tasks), "name": tasks[-1].fields["name"]}
    # A repeat of a workflow may list the same tasks in another order.
    answered = sorted(tasks, key=lambda task: task.fields["label"]) if workflow_id else tasks
    ids = [task.id for task in answered]
    largest = max([len(task.payload) for task in tasks], default=0)
    if largest > MAX_VALUE_BYTES:
        tasks, args["large"] = yield from _put_payloads(tasks, fence)
    is_distinct = len(set(ids)) == len(ids)
    first, *rest = _slices(tasks, largest) if is_distinct and _are_alike(tasks) else _chunks(tasks)
    if idempotency or row:
        args["answer"] = " ".join([workflow_id or "-", *ids])
    if rest:
        args["size"] = len(set(ids))
        args["bytes"] = args["size"] * _BYTES_PER_TASK
        args |= yield from _stage(args, [first, *rest])
    else:
        args["chunk"] = first.header()
    payloads = () if rest else first.payloads
    script = Script("submit", args, payloads, acknowledges=True)
    earlier, repeats, stage = yield from with_room(script, args.get("bytes", 0))
    more = bool(stage)
    while more:
        more, repeats = yield Script("unpack", {"stage": stage})
    if earlier:
        earlier_workflow, *ids = earlier.decode().split()
        workflow_id = workflow_id and earlier_workflow
    if is_distinct and not (repeats or earlier):
        return Accepted(ids, {}, [True] * len(ids), workflow_id)
    return _with_repeats(answered, ids, repeats, bool(earlier), workflow_id)


def _with_repeats(
    tasks: Sequence[NewTask],
    ids: list[str],
    repeats: list[bytes],
    is_resend: bool = False,
    workflow_id: str | None = None,
) -> Accepted:
    rows = [each.decode().split() for each in repeats]
    replaced = {proposed: actual for proposed, actual, _ in rows}
    statuses: dict[str, Any] = {actual: status for _, actual, status in rows}
    ids = [replaced.get(each, each) for each in ids]

    # An id that was made here can be in the store only because this very call was sent twice.
    seen: set[str] = set()
    created = []
    for task, task_id in zip(tasks, ids, strict=True):
        was_there = task.has_chosen_id and (is_resend or task.id in replaced)
        created.append(task_id == task.id and task_id not in seen and not was_there)
        seen.add(task_id)
    return Accepted(ids, statuses, created, workflow_id)


def submit_workflow(
    tasks: Mapping[str, NewTask], idempotency: Idempotency | None = None, fence: Claim | None = None
) -> Op[tuple[str, dict[str, str]]]:
    """Store what `core.workflows.link` returned. Gives the workflow's id, and task ids by label."""
    workflow_id, labelled = as_workflow(tasks)
    accepted = yield from submit(labelled, idempotency, fence, workflow_id)
    ids = dict(zip(sorted(tasks), accepted.task_ids, strict=True))
    return accepted.workflow_id or workflow_id, {label: ids[label] for label in tasks}


def as_workflow(tasks: Mapping[str, NewTask]) -> tuple[str, list[NewTask]]:
    """The id of a new workflow, and the tasks as its own."""
    workflow_id = new_id("flow")
    return workflow_id, [
        replace(task, fields={**task.fields, "workflow": workflow_id, "label": label})
        for label, task in tasks.items()
    ]


@dataclass(slots=True)
class _Chunk:
    """As much as one script may store. Its header is read by `Intake.admit` in Lua."""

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


def _are_alike(tasks: Sequence[NewTask]) -> bool:
    """Whether they differ only in their payloads, as those of one `submit_many` mostly do."""
    fields = tasks[0].fields if tasks else None
    return bool(tasks) and not [
        task for task in tasks if task.fields is not fields or task.upstream
    ]


def _plain_script(tasks: Sequence[NewTask]) -> Script | None:
    """The call of enqueue.lua, if they are for that."""
    if len(tasks) > _MOST_ALIKE or not _are_alike(tasks):
        return None
    fields = tasks[0].fields
    if not _PLAIN.issuperset(fields) or fields["name"] == CALLBACK:
        return None
    ids, payloads = [task.id for task in tasks], [task.payload for task in tasks]
    if len(set(ids)) < len(ids) or sum(map(len, payloads)) > MAX_VALUE_BYTES:
        return None
    return Script("enqueue", {"fields": fields, "ids": ids}, payloads, acknowledges=True)


def _slices(tasks: Sequence[NewTask], largest: int) -> Iterator[_Chunk]:
    fields = tasks[0].fields
    most = _MOST_ALIKE if _SLOW_TO_STORE.isdisjoint(fields) else SCRIPT_TASKS
    size = max(1, min(most, SCRIPT_BYTES // (largest or 1)))
    for start in range(0, len(tasks), size):
        part = tasks[start : start + size]
        ids, payloads = [task.id for task in part], [task.payload for task in part]
        yield _Chunk([fields], ids, [1] * len(part), payloads)


def _chunks(tasks: Sequence[NewTask]) -> Iterator[_Chunk]:
    distinct: dict[str, NewTask] = {}
    dependants: dict[str, int] = {}
    for task in tasks:
        if task.id not in distinct:
            for parent in task.upstream.values() if task.upstream else ():
                if parent in distinct:
                    dependants[parent] = dependants.get(parent, 0) + 1
            distinct[task.id] = task

    earlier: set[str] = set()
    chunk = _Chunk()
    for task in distinct.values():
        if chunk.weight >= SCRIPT_TASKS or (
            chunk.ids and chunk.size + len(task.payload) > SCRIPT_BYTES
        ):
            yield chunk
            chunk = _Chunk()
        fields = task.fields
        if task.upstream:
            fields = {**fields, "blockers": str(len(task.upstream))}
        if task.id in dependants:
            if "unique" in fields:
                raise InvalidInput(
                    "a task with a unique_key cannot be a dependency in its own batch", "depends_on"
                )
            # Counted from birth, lest it finish and be pruned before its last dependant is stored.
            fields = {**fields, "needed_by": str(dependants[task.id])}
        if not chunk.templates or fields is not chunk.templates[-1]:
            chunk.templates.append(fields)
        chunk.ids.append(task.id)
        chunk.uses.append(len(chunk.templates))
        chunk.payloads.append(task.payload)
        chunk.weight += 1
        chunk.size += len(task.payload)
        if task.upstream:
            for label, parent in task.upstream.items():
                if chunk.weight >= SCRIPT_TASKS:
                    yield chunk
                    chunk = _Chunk()
                chunk.links.append((task.id, parent, label, parent in earlier))
                chunk.weight += 2
        earlier.add(task.id)
    yield chunk


def _put_payloads(
    tasks: Sequence[NewTask], fence: Claim | None
) -> Op[tuple[list[NewTask], list[str]]]:
    """The tasks with references in place of their large payloads, and the names of those."""
    stored, names = [], []
    for task in tasks:
        redact = task.fields.get("redact", "").split()
        payload = yield from values.put(task.payload, "payload", redact, fence)
        if reference := Reference.read(payload):
            needs = values.needing_blobs(task.fields.get("needs", ""))
            task = replace(task, payload=payload, fields={**task.fields, "needs": needs})
            names.append(reference.name)
        stored.append(task)
    return stored, names


def _stage(args: dict[str, Any], chunks: list[_Chunk]) -> Op[dict[str, Any]]:
    """Gives the arguments that commit the stage."""
    stage, length = new_id("stage"), 0
    for chunk in chunks:
        entries = [pydantic_core.to_json(chunk.header()), *chunk.payloads]
        place = {"answer": "", "stage": stage, "offset": length}
        yield from with_room(Script("stage", args | place, entries), args["bytes"])
        length += len(entries)
    return {"stage": stage, "length": length}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
