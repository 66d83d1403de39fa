"""Leases, and what becomes of a silent worker's tasks."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from taskflow.core.errors import WrongState
from taskflow.store import maintenance, tasks
from taskflow.store.client.refusals import LeaseLost
from taskflow.store.execution import claims, workers
from taskflow.store.execution.claims import Appetite
from taskflow.store.monitoring import metrics
from tests.support.simulation import BROKEN, SimulatedWorker, exhaust, submit, submit_many


@pytest.fixture
def pass_time(store, clock):
    """With a scheduler running, and the given workers' heartbeats. Gives the tasks recovered."""

    def advance(seconds, *alive):
        recovered = 0
        for _ in range(seconds // 100):
            clock.advance(100)
            for worker in alive:
                worker.heartbeat()
            recovered += exhaust(store, maintenance.recover)
        return recovered

    return advance


def test_a_silent_worker_is_evicted_and_its_task_goes_first_with_no_retry_used(store, pass_time):
    silent, healthy = (SimulatedWorker(store, lease=950) for _ in range(2))
    lost, kept, waiting = submit_many(store, 3)
    stale = silent.claim_one()
    healthy.claim_one()
    assert pass_time(900, healthy) == 0
    assert pass_time(100, healthy) == 1

    assert [each.worker_id for each in store.run(workers.live())] == [healthy.id]
    assert [claim.id for claim in healthy.claim(5)] == [lost, waiting]
    task = store.run(tasks.get(lost))
    assert (task.retries, task.attempts[0].outcome) == (0, "lost")
    assert len(store.run(tasks.get(kept)).attempts) == 1
    assert silent.heartbeat() is None
    with pytest.raises(LeaseLost):
        silent.complete(stale)


def test_an_outage_of_the_store_is_not_held_against_workers(store, clock, pass_time):
    survivor, casualty = (SimulatedWorker(store, lease=950) for _ in range(2))
    submit_many(store, 3)
    survivor.claim_one()
    casualty.claim_one()
    clock.advance(100_000)
    assert exhaust(store, maintenance.recover) == 0
    assert survivor.claim() == [], "claims need a live lease"
    assert pass_time(900, survivor) == 0
    assert pass_time(100, survivor) == 1


def test_claims_that_never_started_go_back_with_no_attempt(store, worker):
    started, in_hand = submit_many(store, 2)
    first, _ = worker.exchange(now=1, ahead=1).claims
    worker.depart(outcome="released", started=[first.ticket])
    assert len(store.run(tasks.get(started)).attempts) == 1
    assert store.run(tasks.get(in_hand)).attempts == []
    assert SimulatedWorker(store).drain() == [started, in_hand]


@pytest.mark.parametrize(
    ("max_retries", "status", "retries"), [(100, "pending", 3), (2, "failed", 2)]
)
def test_past_four_lost_workers_each_loss_uses_a_retry(store, max_retries, status, retries):
    task_id = submit(store, max_retries=max_retries, backoff={"base": 0})
    for losses in range(7):
        assert store.run(tasks.get(task_id)).status == "pending", f"after {losses} lost workers"
        worker = SimulatedWorker(store)
        claim = worker.claim_one()
        assert claim.losses == losses
        worker.depart(outcome="lost", failure=maintenance.SILENT, started=[claim.ticket])
    task = store.run(tasks.get(task_id))
    assert (task.status, task.retries) == (status, retries)


def test_one_crash_after_many_lost_workers_is_not_held_against_the_task(store, pass_time):
    task_id = submit(store, max_retries=100, backoff={"base": 0})
    for _ in range(3):
        SimulatedWorker(store, lease=950).claim_one()
        assert pass_time(1000) == 1
    assert SimulatedWorker(store).drain("lost") == [task_id] * 3


def test_a_task_that_has_crashed_two_pools_gets_one_try_alone(store):
    task_id = submit(store, max_retries=100)
    for _ in range(2):
        worker = SimulatedWorker(store)
        worker.depart(outcome="lost", failure=BROKEN, started=[worker.claim_one().ticket])
    assert SimulatedWorker(store).drain("lost") == [task_id]
    assert store.run(tasks.get(task_id)).status == "failed"


def test_a_task_that_kills_its_own_process_is_stopped_whatever_its_retries(store, worker):
    task_id = submit(store, max_retries=100)
    assert worker.drain("lost") == [task_id] * 3
    assert store.run(tasks.get(task_id)).status == "failed"


def test_a_claim_whose_reply_never_arrived_is_given_again_or_recovered(store, pass_time):
    worker = SimulatedWorker(store, lease=950)
    first, _ = submit_many(store, 2)

    def ask(sequence):
        batch = store.run(claims.exchange(worker.id, sequence, [], Appetite(1)))
        return [claim.id for claim in batch.claims]

    assert ask(2) == ask(2) == [first]
    with pytest.raises(WrongState):
        ask(1)
    assert pass_time(1000) == 1


def test_due_tasks_become_ready_once_however_many_schedulers_run(store, worker, clock):
    ids = submit_many(store, 1000, delay=3600)
    clock.advance(3601)
    with ThreadPoolExecutor(3) as schedulers:
        assert sum(schedulers.map(exhaust, [store] * 3)) == 1000
    assert sorted(worker.drain()) == sorted(ids)
    assert store.run(metrics.overview()).totals.completed == 1000
