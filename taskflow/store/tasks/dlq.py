"""The dead-letter queue, and its groups. List its tasks with `listing.find`."""

import json
from collections.abc import Mapping

from taskflow.core.access.audit import TASKFLOW, Actor
from taskflow.core.bounds import SCRIPT_TASKS
from taskflow.core.errors import NotFound
from taskflow.core.masking import Mask
from taskflow.core.tasks.error_messages import gist
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.models import FailureGroup, Page
from taskflow.core.tasks.operations import Action
from taskflow.core.times import from_micros
from taskflow.store.blobs import values
from taskflow.store.blobs.references import Reference
from taskflow.store.calls import Op, Script, action_args, pairs
from taskflow.store.paging import check_page, read_page
from taskflow.store.search import operations
from taskflow.store.tasks import listing, records, steps


def retry(
    task_id: str,
    delay: float = 0,
    payload: bytes | None = None,
    version: int | None = None,
    filled: Mapping[str, str] | None = None,
    from_step: str | None = None,
) -> Op[None]:
    """Queue a dead letter again, with its id, its attempts and fresh retries.

    `filled` are the stored fields that follow from a new payload; an empty one is its default.
    `from_step` is the first of the saved steps and waits to do again.
    Raises `WrongState` if it is not dead, or if another task now holds its unique key.
    """
    args = action_args(id=task_id, delay=int(delay * 1e6), version=version, filled=filled)
    if from_step is not None:
        args["from"] = yield from steps.place_of(task_id, from_step)
    blobs = []
    if payload is not None:
        reply, _, _ = yield Script("read_task", {"id": task_id})
        before = pairs(reply)
        after = before | {"payload": payload, "former_secrets": b"[]"}
        dropped = yield from values.read_with(
            before, ["payload"], lambda old: records.mask(old).secrets - records.mask(after).secrets
        )
        payload = yield from values.put(payload, "payload", records.redact(before))
        if reference := Reference.read(payload):
            needs = values.needing_blobs(before.get("needs", b"").decode())
            args |= {"large": [reference.name], "filled": {**(filled or {}), "needs": needs}}
        blobs = [payload, json.dumps(sorted(dropped)).encode() if dropped else b""]
    yield Script("retry", args, blobs)


def retry_all(group: str | None = None, delay: float = 0, by: Actor = TASKFLOW) -> Op[int]:
    """Retry a group, or every dead letter. Skips those whose unique key another task holds."""
    return (yield from _act_on_all("retry", group, by, delay))


def clear(group: str | None = None, by: Actor = TASKFLOW) -> Op[int]:
    return (yield from _act_on_all("delete", group, by))


def groups(limit: int = 50, cursor: str | None = None) -> Op[Page[FailureGroup]]:
    """The group with the latest failure comes first."""
    page = Page[FailureGroup](**(yield from read_page("read_groups", _group, limit, cursor)))
    yield from _mask(page.items)
    return page


def largest_groups(limit: int = 50, cursor: str | None = None) -> Op[Page[FailureGroup]]:
    """It reads the size of every group. A cursor is the number of groups before its page."""
    check_page(limit, cursor)
    sizes: dict[bytes, int] = {}
    below: str | None = ""
    while below is not None:
        rows, position = yield Script(
            "read_group_sizes", {"limit": SCRIPT_TASKS, "cursor": below or False}
        )
        sizes.update(rows)
        below = position and position.decode()
    start, end = int(cursor or 0), int(cursor or 0) + limit
    names = sorted(sizes, key=lambda name: (-sizes[name], name))[start:end]
    rows, _ = yield Script("read_groups", {"groups": [name.decode() for name in names]})
    found = [_group(*row) for row in rows]
    yield from _mask(found)
    return Page(items=found, next_cursor=str(end) if end < len(sizes) else None)


def group(name: str) -> Op[FailureGroup]:
    rows, _ = yield Script("read_groups", {"groups": [name]})
    if not rows:
        raise NotFound(f"no failure group is named {name!r}")
    found = _group(*rows[0])
    yield from _mask([found])
    return found


def _mask(found: list[FailureGroup]) -> Op[None]:
    """A group's title is its latest message, masked by today's rules, and not its template."""
    latest = yield from listing.summaries([each.latest_task_id for each in found])
    errors = {task.group: task.error for task in latest if task.status == "failed"}
    for each in found:
        error = errors.get(each.group)
        each.message = gist(error.message) if error else Mask().text(each.message)
        if error and error.code and error.code.split()[-1] not in each.message:
            each.message = f"{each.message} ({error.code})".lstrip()


def _act_on_all(action: Action, name: str | None, by: Actor, delay: float = 0) -> Op[int]:
    if name is not None:
        yield from group(name)
    held = yield from operations.hold(action, Filter(status="failed", group=name), delay)
    return (yield from operations.carry_out(held, by)).done


def _group(
    name: bytes, cause: bytes, count: int, first: int, last: int, latest: bytes
) -> FailureGroup:
    return FailureGroup(
        group=name.decode(),
        name=name.decode().rpartition("-")[0],
        count=count,
        first_seen=from_micros(first),
        last_seen=from_micros(last),
        latest_task_id=latest.decode(),
        **json.loads(cause),
    )
