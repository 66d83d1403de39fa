"""The last step of every submission: idempotency, tracing, and the fence of a calling handler."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pydantic_core

from taskflow.core import tracing, workflows
from taskflow.core.bounds import MAX_WORKFLOW_TASKS
from taskflow.core.errors import InvalidInput
from taskflow.core.submission import MAX_KEY_CHARS, NewTask
from taskflow.sdk.link import Link
from taskflow.store import submissions
from taskflow.store.calls import Op


def send(link: Link, tasks: Sequence[NewTask], idempotency_key: str | None) -> Op[list[str]]:
    """Store all of the tasks or none, and give their ids."""
    if not tasks:
        return []
    once = _idempotency(idempotency_key, tasks)
    with tracing.submitting(tasks):
        accepted = yield from submissions.submit(tasks, once, link.fence())
    return accepted.task_ids


def send_workflow(
    link: Link,
    tasks: Mapping[str, NewTask],
    parents: Mapping[str, list[str]],
    idempotency_key: str | None,
) -> Op[tuple[str, dict[str, str]]]:
    """Gives the workflow's id, and its task ids by label, parents first."""
    once = _idempotency(idempotency_key, tasks.values(), parents)
    linked = workflows.link(tasks, parents)
    with tracing.submitting(linked.values()):
        return (yield from submissions.submit_workflow(linked, once, link.fence()))


def _idempotency(
    key: str | None, tasks: Collection[NewTask], shape: Any = None
) -> submissions.Idempotency | None:
    """What a repeat of `key` must match: all but the ids, which are new on each call."""
    if key is None:
        return None
    if not (isinstance(key, str) and 1 <= len(key) <= MAX_KEY_CHARS):
        raise InvalidInput(f"must be 1 to {MAX_KEY_CHARS} characters", "idempotency_key")
    if len(tasks) > MAX_WORKFLOW_TASKS:
        raise InvalidInput(f"covers at most {MAX_WORKFLOW_TASKS:,} tasks", "idempotency_key")
    request = [(task.payload, task.fields, task.upstream) for task in tasks]
    return submissions.Idempotency(key, pydantic_core.to_json([request, shape]))
