"""A dispatcher that is taken through its rounds by hand, with slots that start nothing."""

import tempfile
import time
from types import SimpleNamespace

import pytest

from taskflow import Taskflow
from taskflow.core.bounds import SCRIPT_BYTES
from taskflow.core.errors import StoreUnavailable
from taskflow.core.settings import Settings
from taskflow.core.tasks.failures import Failure
from taskflow.sdk.handler import blocking
from taskflow.sdk.handler.calls import INVALID_PAYLOAD
from taskflow.store import tasks
from taskflow.store.execution.claims import MOST_IN_LOTS, MOST_PER_EXCHANGE, Report
from taskflow.workers.messages import Assignment
from taskflow.workers.pool.dispatcher import Dispatcher
from taskflow.workers.pool.prefetch import Prefetch
from taskflow.workers.shared_memory import SharedMemory
from tests.support.simulation import BROKEN, SimulatedWorker, submit_many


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


def end(dispatcher, count, ending="completed", failure=BROKEN, result=None):
    for _ in range(count):
        job = dispatcher.slots.backlog.popleft()
        report = Report(job.claim, ending, result or job.claim.payload)
        report.failure = None if ending == "completed" else failure
        dispatcher.slots.report(job, report)


def pack_early(dispatcher):
    """As when the slots get through their jobs before the store answers."""

    def is_answered_within(seconds):
        end(dispatcher, 1, "permanent")
        end(dispatcher, len(dispatcher.slots.backlog))
        return False

    dispatcher._use_the_wait(is_answered_within)
    assert not dispatcher.slots.ended


@pytest.mark.parametrize(("ending", "result"), [("completed", {"n": 60}), ("permanent", None)])
def test_reports_that_were_packed_early_go_with_a_later_one_each_with_its_own_result(
    store, dispatcher, ending, result
):
    ids = submit_many(store, 61)
    exchange(dispatcher, free=61)
    dispatcher._start_arrived()
    slow = dispatcher.slots.backlog.pop()
    pack_early(dispatcher)
    dispatcher.slots.backlog.append(slow)
    end(dispatcher, 1, ending)
    exchange(dispatcher, free=0)

    results = [store.run(tasks.result(each)).result for each in ids]
    assert results == [None, *({"n": n} for n in range(1, 60)), result]
    assert not dispatcher._held


@pytest.mark.parametrize("doubts_the_store", [False, True])
def test_a_pool_that_stops_sends_what_it_packed_early(store, dispatcher, doubts_the_store):
    ids = submit_many(store, 60)
    exchange(dispatcher, free=60)
    pack_early(dispatcher)
    if doubts_the_store:
        dispatcher._reconcile()
    dispatcher.slots.free = 1  # All that it has.
    dispatcher.drain()
    dispatcher.run()

    assert [store.run(tasks.get(each)).status for each in ids] == ["failed"] + 59 * ["completed"]


def test_a_wait_for_jobs_that_do_not_end_leaves_a_silent_store_to_time_out(store, dispatcher):
    submit_many(store, 60)
    exchange(dispatcher, free=60)
    waits = []
    dispatcher._use_the_wait(waits.append)

    assert 0 < sum(waits) < 0.1


@pytest.mark.parametrize(
    ("ending", "failure", "result", "most"),
    [
        ("completed", None, b"1", MOST_IN_LOTS),
        ("permanent", BROKEN, b"", MOST_PER_EXCHANGE),
        ("completed", None, b"1" * (SCRIPT_BYTES // 8), 4),
        ("permanent", Failure("Deep", "it broke", "x" * (SCRIPT_BYTES // 256)), b"", 64),
    ],
    ids=["plain", "failed", "large", "long tracebacks"],
)
def test_a_pool_claims_on_unless_a_whole_exchange_of_reports_is_left_over(
    store, dispatcher, ending, failure, result, most
):
    submit_many(store, most)
    exchange(dispatcher, free=most)
    dispatcher._start_arrived()

    end(dispatcher, most - 1, ending, failure, result)
    assert dispatcher._appetite().now > 0
    end(dispatcher, 1, ending, failure, result)
    assert dispatcher._appetite().now == 0


def test_refused_payloads_cost_a_silent_store_one_call_and_none_during_an_exchange(
    store, dispatcher, monkeypatch
):
    submit_many(store, 60)
    exchange(dispatcher, free=60)
    calls = []

    def run(operation):
        calls.append(operation)
        raise StoreUnavailable("it is silent")

    def is_answered_within(seconds):
        end(dispatcher, 60, "permanent", Failure(INVALID_PAYLOAD, "n is not text"))
        return False

    monkeypatch.setattr(store, "run", run)
    dispatcher._use_the_wait(is_answered_within)
    assert not calls
    reports = dispatcher._take_reports(time.monotonic()).singles

    assert len(calls) == 1
    assert [ending for _, _, ending, *_ in reports] == 60 * ["deferred"]


@pytest.mark.parametrize(("slots_ran_dry", "patience"), [(True, 0.25), (False, 0.075)])
def test_slow_exchanges_soon_stretch_the_work_in_hand_only_if_slots_waited(slots_ran_dry, patience):
    prefetch = Prefetch()
    prefetch.note_exchange(0.001, slots_ran_dry=False)
    for _ in range(20):
        prefetch.note_exchange(0.02, slots_ran_dry)

    assert prefetch.patience == pytest.approx(patience)
