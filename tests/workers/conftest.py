from functools import partial

import pytest

from taskflow.store import tasks
from tests.support.waiting import until


@pytest.fixture
def start_worker(stack):
    return partial(stack.worker, "tests.workers.handlers")


@pytest.fixture
def once(store):
    """`once(task_id, "completed")` waits for that status, and gives the task."""

    def wait(task_id, status):
        def reached():
            task = store.run(tasks.get(task_id))
            return task if task.status == status else None

        return until(reached, f"{task_id} to be {status}")

    return wait
