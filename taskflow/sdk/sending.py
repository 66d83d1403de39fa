"""The last step of every kind of submission."""

from collections.abc import Mapping, Sequence
from typing import Any

import pydantic_core

from taskflow.core.bounds import MAX_WORKFLOW_TASKS
from taskflow.core.errors import InvalidInput
from taskflow.core.submission import MAX_KEY_CHARS, NewTask
from taskflow.store.submissions import Idempotency


def idempotency(
    key: str | None, tasks: Sequence[NewTask], shape: Mapping[str, Any] | None = None
) -> Idempotency | None:
    """What a repeat of `key` must match: all but the ids, which are new on each call."""
    if key is None:
        return None
    if not (isinstance(key, str) and 1 <= len(key) <= MAX_KEY_CHARS):
        raise InvalidInput(f"must be 1 to {MAX_KEY_CHARS} characters", "idempotency_key")
    if len(tasks) > MAX_WORKFLOW_TASKS:
        raise InvalidInput(f"covers at most {MAX_WORKFLOW_TASKS:,} tasks", "idempotency_key")
    request = [(task.payload, task.fields, task.upstream) for task in tasks]
    return Idempotency(key, pydantic_core.to_json([request, shape]))
