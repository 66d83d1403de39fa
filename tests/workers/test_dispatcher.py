"""A dispatcher that is taken through its rounds by hand, with slots that start nothing."""

import tempfile
import time
from types import SimpleNamespace

import pytest

from taskflow import Taskflow
from taskflow.core.settings import Settings
from taskflow.sdk.handler import blocking
from taskflow.store.execution.claims import MOST_PER_EXCHANGE
from taskflow.workers.messages import Assignment
from taskflow.workers.pool.dispatcher import Dispatcher
from taskflow.workers.shared_memory import SharedMemory
from tests.support.simulation import SimulatedWorker, submit_many


@pytest.fixture
def dispatcher(store, worker, monkeypatch):
    monkeypatch.setattr(blocking, "listener", blocking.listener)
    job = Taskflow().task(lambda: None, name="job")
    application = SimpleNamespace(
        assignment=Assignment(Settings(), (), (), concurrency=1),
        store=store,
        registry=SimpleNamespace(definitions={"job": job.definition}),
    )
    with tempfile.TemporaryFile() as file:
        file.truncate(SharedMemory.size(1))
        shared = SharedMemory(file.fileno(), 1)
    dispatcher = Dispatcher(worker.id, application, shared)
    monkeypatch.setattr(dispatcher.slots, "add", dispatcher.slots.backlog.extend)
    yield dispatcher
    shared.close()


def exchange(dispatcher, free):
    dispatcher.slots.free = free
    dispatcher._exchange(time.monotonic())


@pytest.mark.parametrize("in_hand", [5, MOST_PER_EXCHANGE + 5])
def test_what_is_claimed_after_tasks_go_back_is_the_first_of_them(store, dispatcher, in_hand):
    ids = submit_many(store, in_hand + 10)
    exchange(dispatcher, free=in_hand)
    dispatcher._start_arrived()
    exchange(dispatcher, free=3)

    dispatcher._hand_back(time.monotonic() + 60)
    while dispatcher.slots.ended:
        exchange(dispatcher, free=2)
    dispatcher._start_arrived()

    assert [job.claim.id for job in dispatcher.slots.backlog] == ids[:2]


def test_an_attempt_that_the_store_forgot_is_stopped_before_its_task_starts_again(
    store, dispatcher, raw, monkeypatch
):
    happened = []

    def start(jobs):
        for job in jobs:
            happened.append("started")
            job.kill = lambda: happened.append("stopped")
            dispatcher.slots.running.add(job)

    monkeypatch.setattr(dispatcher.slots, "add", start)
    submit_many(store, 1)
    snapshot = {key: raw.dump(key) for key in raw.scan_iter()}
    exchange(dispatcher, free=1)
    dispatcher._start_arrived()
    raw.flushall()
    for key, value in snapshot.items():
        raw.restore(key, 0, value)

    exchange(dispatcher, free=1)
    assert happened == ["started", "stopped", "started"]


def test_what_arrives_as_a_pool_drains_goes_back_in_order(store, dispatcher):
    ids = submit_many(store, 5)
    exchange(dispatcher, free=3)
    dispatcher.slots.free = 1  # All that it has.
    dispatcher.drain()
    dispatcher.run()

    assert not dispatcher.slots.backlog
    assert [each.id for each in SimulatedWorker(store).claim(5)] == ids
