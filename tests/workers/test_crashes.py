"""Processes that die, freeze or only seem to."""

import os
import signal

import pytest

from taskflow.store import maintenance, tasks
from taskflow.store.execution import workers
from taskflow.store.monitoring import metrics
from tests.support.simulation import exhaust, submit
from tests.support.stack import pools_of
from tests.support.waiting import until
from tests.workers.handlers import marks, open_gate


def outcomes(task):
    return [each.outcome for each in task.attempts]


def test_a_dead_pool_s_tasks_run_again_without_waiting_for_its_lease(store, start_worker, once):
    task_id = submit(store, "gated")
    start_worker(TASKFLOW_LEASE_SECONDS=3600)
    os.kill(int(until(lambda: marks("gate"))[0]), signal.SIGKILL)
    open_gate()
    task = once(task_id, "completed")
    assert (outcomes(task), task.retries) == (["lost", "completed"], 0)
    assert "SIGKILL" in task.attempts[0].error.message


def test_a_killed_worker_takes_its_pool_along_and_another_finishes_its_task(
    store, start_worker, once
):
    task_id = submit(store, "gated")
    first = start_worker(TASKFLOW_LEASE_SECONDS=3)
    until(lambda: marks("gate"))
    (victim,) = pools_of(first, store)
    first.kill()
    first.wait()
    start_worker(TASKFLOW_LEASE_SECONDS=3)
    until(lambda: len(marks("gate")) == 2)
    open_gate()
    task = once(task_id, "completed")
    assert outcomes(task) == ["lost", "completed"]
    assert task.attempts[0].worker_id == victim.worker_id
    assert victim.worker_id not in {each.worker_id for each in store.run(workers.live())}


@pytest.mark.faults
def test_a_task_that_holds_the_gil_for_longer_than_the_lease_runs_once(store, start_worker, once):
    for _ in range(2):
        start_worker(TASKFLOW_LEASE_SECONDS=3)
    ids = [submit(store, "nap", {"seconds": 7}), submit(store, "hold_gil", {"seconds": 7})]
    assert [outcomes(once(task_id, "completed")) for task_id in ids] == [["completed"]] * 2


def test_a_poison_task_is_dead_lettered_and_its_bystanders_complete(store, start_worker, once):
    good = [submit(store, "nap", {"seconds": 0.05}) for _ in range(2)]
    poison = submit(store, "crash")
    good += [submit(store, "nap", {"seconds": 0.05}) for _ in range(18)]
    start_worker()
    task = once(poison, "failed")
    assert outcomes(task) == ["lost"] * 3
    assert "alone was killed by SIGKILL" in task.error.message
    assert {once(task_id, "completed").retries for task_id in good} == {0}


def test_a_frozen_worker_that_wakes_can_change_nothing(store, start_worker, once, clock):
    task_id = submit(store, "attentive")
    frozen = start_worker()
    until(lambda: marks("attentive"))
    frozen.freeze_all()
    for _ in range(10):  # In steps, since one long silence would pass for the store's own outage.
        clock.advance(2)
        exhaust(store, maintenance.recover)
    start_worker()
    once(task_id, "completed")

    frozen.freeze_all(False)
    until(lambda: marks("cancelled"), "the stale handler to see its cancel")
    until(lambda: pools_of(frozen, store), "the woken worker to start afresh")
    assert store.run(tasks.result(task_id)).result == "fresh"
    assert store.run(tasks.get(task_id)).progress is None
    assert store.run(metrics.overview()).totals.submitted == 1
