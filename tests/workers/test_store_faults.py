"""Workers whose store goes away, goes quiet or goes back in time."""

import itertools
import time

import pytest

from taskflow.store import Store, tasks
from taskflow.store.execution import workers
from taskflow.store.monitoring import metrics
from tests.support.proxy import Proxy
from tests.support.servers import RedisServer
from tests.support.simulation import submit
from tests.support.waiting import until
from tests.workers.handlers import marks, open_gate


@pytest.fixture
def proxy(redis_server):
    with Proxy(redis_server.port) as proxy:
        yield proxy


@pytest.fixture
def durable(tmp_path):
    """A server that a test may kill, and a store on it."""
    with RedisServer(tmp_path / "redis", appendonly="yes", appendfsync="always") as server:
        store = Store(server.url, timeout=30)
        yield server, store
        store.close()


def test_a_worker_goes_on_after_its_connections_are_dropped(store, start_worker, once, proxy):
    start_worker(REDIS_URL=proxy.url)
    for _ in range(3):
        proxy.cut()
        once(submit(store, "echo"), "completed")
    assert len(marks("startup")) == 1


def test_a_due_task_runs_though_open_connections_have_gone_silent(store, start_worker, once, proxy):
    start_worker(REDIS_URL=proxy.url, TASKFLOW_STORE_TIMEOUT=2.5)
    once(submit(store, "echo"), "completed")
    proxy.swallow()
    once(submit(store, "echo", delay=1), "completed")


def test_lost_replies_strand_no_claim_and_count_no_attempt_twice(store, start_worker, once, proxy):
    start_worker(REDIS_URL=proxy.url)
    turns = itertools.count()
    proxy.drop_replies(lambda request: b'"sequence"' in request and next(turns) % 3 < 2)
    good = [submit(store, "echo") for _ in range(10)]
    bad = submit(store, "misbehave", {"how": "raise"}, max_retries=1, backoff={"base": 0.0})
    assert {len(once(task_id, "completed").attempts) for task_id in good} == {1}
    assert len(once(bad, "failed").attempts) == len(marks("raise")) == 2
    assert proxy.replies_dropped >= 4
    assert store.run(metrics.overview()).totals.completed == 10


@pytest.mark.faults
def test_a_result_is_kept_through_an_outage_longer_than_the_lease(start_worker, durable):
    server, store = durable
    task_id = submit(store, "gated")
    process = start_worker(REDIS_URL=server.url, TASKFLOW_LEASE_SECONDS=3)
    until(lambda: marks("gate"))
    (before,) = store.run(workers.live())
    server.kill()
    open_gate()
    until(lambda: "Cannot report" in process.output and "Cannot renew" in process.output)
    time.sleep(4)
    server.start()
    assert store.run(tasks.await_result(task_id, 60)).status == "completed"
    (attempt,) = store.run(tasks.get(task_id)).attempts
    assert (attempt.worker_id, len(marks("gate"))) == (before.worker_id, 1)


def test_a_worker_waits_for_its_store_and_rejoins_one_that_was_wiped(start_worker, durable):
    server, store = durable
    server.kill()
    process = start_worker(REDIS_URL=server.url, wait=False)
    process.until(lambda: "Cannot reach the store" in process.output, "the warning")
    server.start()
    for _ in range(2):
        assert store.run(tasks.await_result(submit(store, "echo"), 60)).status == "completed"
        server.client.flushall()


def test_a_task_whose_end_the_store_forgot_runs_again(store, start_worker, once, raw):
    task_id = submit(store, "gated")
    start_worker(TASKFLOW_LEASE_SECONDS=3600)
    until(lambda: marks("gate"))
    snapshot = {key: raw.dump(key) for key in raw.scan_iter()}
    open_gate()
    once(task_id, "completed")

    with raw.pipeline() as rollback:
        rollback.flushall()
        for key, value in snapshot.items():
            if value:
                rollback.restore(key, 0, value)
        rollback.execute()
    outcomes = [each.outcome for each in once(task_id, "completed").attempts]
    assert outcomes == ["released", "completed"]
