"""Timeouts and cancels of tasks that are running."""

import psutil
import pytest

from taskflow.store import tasks
from tests.support.simulation import submit
from tests.support.waiting import until
from tests.workers.handlers import marks, open_gate


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["timeout", "cancel"])
def test_handlers_that_can_be_stopped_are_and_their_process_lives_on(
    store, start_worker, once, how
):
    start_worker()
    options = {"timeout": 2, "max_retries": 0} if how == "timeout" else {}
    ids = [
        submit(store, "attentive", **options),
        submit(store, "async_gated", {"gate": "async"}, **options),
        submit(store, "isolated_gated", {"gate": "isolated"}, **options),
    ]
    until(lambda: marks("attentive") and marks("async") and marks("isolated"))
    if how == "cancel":
        for task_id in ids:
            store.run(tasks.cancel(task_id))

    for task_id in ids:
        task = once(task_id, "failed" if how == "timeout" else "cancelled")
        assert [each.outcome for each in task.attempts] == [how.replace("cancel", "cancelled")]
    until(lambda: len(marks("cancelled")) == 2, "both handlers to see the cancel")
    until(lambda: has_ended(marks("isolated")[0]), "the isolated handler's own child to die")
    open_gate()
    pid = store.run(tasks.await_result(submit(store, "gated"), 60)).result
    assert [str(pid)] == marks("attentive")


def test_stuck_threads_time_out_and_their_process_is_replaced(store, start_worker, once):
    stuck = [submit(store, "gated", timeout=0.5, max_retries=0) for _ in range(4)]
    good = submit(store, "echo")
    start_worker("--concurrency", 4)
    for task_id in stuck:
        error = once(task_id, "failed").error
        assert error.type == "TaskTimeout"
        assert "in gated" in error.traceback
    once(good, "completed")
    until(lambda: has_ended(marks("gate")[0]))


def test_a_retry_never_overlaps_a_stuck_attempt_and_healthy_tasks_finish(store, start_worker, once):
    healthy = submit(store, "gated", {"gate": "healthy"})
    stuck = submit(store, "gated", timeout=0.5, max_retries=1, backoff={"base": 0.0})
    start_worker()
    until(lambda: len(marks("startup")) == 2, "a new process")
    once(submit(store, "echo"), "completed")
    assert len(marks("gate")) == 1
    assert "has not stopped" in store.run(tasks.get(stuck)).note

    open_gate("healthy")
    assert len(once(healthy, "completed").attempts) == 1
    until(lambda: len(marks("gate")) == 2, "the retry")
    assert has_ended(marks("gate")[0])


@pytest.mark.parametrize("how", ["timeout", "cancel"])
def test_a_handler_that_holds_the_gil_is_killed_and_its_bystander_is_blameless(
    store, start_worker, once, how
):
    start_worker()
    bystander = submit(store, "gated")
    until(lambda: marks("gate"))
    timeout = 1 if how == "timeout" else 600
    hog = submit(store, "hold_gil", {"seconds": 600}, timeout=timeout, max_retries=0)
    until(lambda: marks("gil"))
    if how == "cancel":
        store.run(tasks.cancel(hog))
    open_gate()
    outcomes = [each.outcome for each in once(bystander, "completed").attempts]
    assert outcomes == ["released", "completed"]
    assert has_ended(marks("gil")[0])
    (attempt,) = store.run(tasks.get(hog)).attempts
    assert attempt.outcome == ("timeout" if how == "timeout" else "cancelled")


@pytest.mark.faults
def test_a_worker_takes_work_however_many_of_its_threads_are_stuck(store, start_worker, once):
    worker = start_worker("--concurrency", 3)
    healthy = []
    for generation in range(1, 5):
        until(lambda n=generation: len(marks("startup")) == n, "a new process")
        healthy.append(submit(store, "gated", {"gate": "healthy"}))
        until(lambda n=generation: len(set(marks("healthy"))) == n, "it to run a healthy task")
        submit(store, "gated", timeout=0.1, max_retries=0)
        until(lambda n=generation: worker.output.count("will not stop") == n, "a stuck thread")
    once(submit(store, "echo"), "completed")
    assert len(marks("startup")) == 4

    open_gate("healthy")
    assert {len(once(task_id, "completed").attempts) for task_id in healthy} == {1}
    until(lambda: all(map(has_ended, marks("gate"))), "the stuck threads' processes to end")
