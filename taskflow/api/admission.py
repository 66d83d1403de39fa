"""What the API takes for a new task. Only Taskflow may send a callback.

A receiver tells a callback from an `api.webhook`, which has any body signed, by its `webhook-id`.
That is the task's id, so no caller may choose one like it.
"""

from taskflow.core import submission as core
from taskflow.core.catalog import CALLBACK, Catalog
from taskflow.core.errors import InvalidInput
from taskflow.core.submission import NewTask, Submission

_CALLBACK_ID_PREFIX = "task_callback_"


def prepare(submission: Submission, catalog: Catalog, allow_unknown: bool) -> NewTask:
    task = core.prepare(submission, catalog, allow_unknown)
    if task.fields["name"] == CALLBACK:
        raise InvalidInput(f"only Taskflow queues {CALLBACK}; give a task a callback_url", "type")
    if task.id.startswith(_CALLBACK_ID_PREFIX):
        raise InvalidInput(f"ids that start with {_CALLBACK_ID_PREFIX} are reserved", "task_id")
    return task
