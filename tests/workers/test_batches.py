"""Batches in a real worker."""

import os
import signal

import pytest

from taskflow.store.monitoring import metrics
from tests.support.stack import pools_of
from tests.support.waiting import until
from tests.workers import batch_handlers as handlers
from tests.workers.handlers import marks, open_gate


@pytest.fixture
def start_worker(stack, monkeypatch):
    monkeypatch.setattr(handlers.app.connection, "_own_store", None)
    yield lambda **settings: stack.worker("tests.workers.batch_handlers", **settings)
    handlers.app.close()


def test_every_kind_of_handler_ends_each_element_by_itself(store, start_worker, once):
    doubled = handlers.double.submit_many(range(1250))
    start_worker()
    async_doubled = handlers.async_double.submit_many(range(5))
    mixed = handlers.isolated.submit_many([1, 2, 4, 6])
    hung = handlers.hangs.submit_many([1, 13, 2, 3])

    assert once(hung[1].id, "failed").error.type == "TaskTimeout"
    assert once(mixed[0].id, "failed").error.message == "odd"
    until(lambda: store.run(metrics.overview()).tasks.completed == 1250 + 5 + 3 + 3)
    assert [each.result() for each in doubled[::100]] == list(range(0, 2500, 200))
    assert sorted(map(int, marks("double"))) == [50, 600, 600]
    assert async_doubled[4].result() == 8
    assert len({each.result() for each in mixed[1:]}) == 1


@pytest.mark.faults
def test_an_element_that_kills_its_process_is_dead_lettered_alone(start_worker, once):
    start_worker()
    bad, *good = handlers.isolated.submit_many([13, 2, 4, 6])
    assert once(bad.id, "failed").error.type == "WorkerLost"
    for each in good:
        once(each.id, "completed")


@pytest.mark.faults
def test_a_call_outlives_cancels_crashes_and_deploys(store, start_worker, once):
    process = start_worker(TASKFLOW_GRACE_SECONDS=0)
    kept = handlers.gated_batch.submit_many(["kept"] * 3)
    dropped = handlers.gated_batch.submit_many(["dropped"] * 3)
    until(lambda: marks("kept") and marks("dropped"))
    for each in (kept[0], *dropped):
        each.cancel()
    until(lambda: marks("dropped-interrupted"))
    assert not marks("kept-interrupted")

    os.kill(pools_of(process, store)[0].pid, signal.SIGKILL)
    until(lambda: len(marks("kept")) >= 2)
    process.terminate()
    assert process.wait(60) == 0

    open_gate("kept")
    start_worker()
    for each in kept[1:]:
        outcomes = [attempt.outcome for attempt in once(each.id, "completed").attempts]
        assert outcomes == ["lost", "released", "completed"]
