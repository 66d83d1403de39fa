import pytest

from taskflow.core.monitoring.metrics import BUCKETS, WIDE_BUCKETS, quantile
from taskflow.core.tasks.failures import Failure
from taskflow.store import maintenance
from taskflow.store.execution.claims import Report
from taskflow.store.monitoring import metrics
from tests.support.simulation import SimulatedWorker, exhaust, submit, submit_many


def test_quantiles_are_near_the_true_run_time(store, worker):
    times = [0.101, 0.26, 1.05, 2.4, 10.1, 20, 601, 3599]
    for seconds in times:
        submit(store, f"job{seconds}")
    reports = [
        Report(claim, "completed", b"1", seconds=seconds)
        for claim, seconds in zip(worker.claim(len(times)), times, strict=True)
    ]
    worker.exchange(reports)

    by_name = store.run(metrics.lifetime())
    for seconds in times:
        for share in (0.5, 0.95):
            estimate = quantile(by_name[f"job{seconds}"].run_buckets, share)
            assert estimate == pytest.approx(seconds, rel=0.15)
    assert set(WIDE_BUCKETS) <= set(BUCKETS)


def test_what_was_counted_in_wide_buckets_stays_within_them(store, raw):
    raw.hset("taskflow:{default}:stats", mapping={"job|run:6": 3, "job|wait:16": 3})
    stats = store.run(metrics.lifetime())["job"]
    assert 1 < quantile(stats.run_buckets, 0.5) < 2.5
    assert stats.wait_buckets[-1] == 3


def test_a_worker_that_dies_is_listed_for_a_day_and_one_that_stops_is_not(api, store, clock):
    def lost():
        found = api.get("/metrics/workers/lost").json()["items"]
        return [(each["worker_id"], each["reason"], each["task_ids"]) for each in found]

    task_id, silent = submit(store), SimulatedWorker(store, lease=30)
    silent.claim_one()
    clock.advance(31)
    crashed = SimulatedWorker(store, lease=30)
    crashed.depart(outcome="lost", failure=Failure("WorkerLost", "its process was killed"))
    SimulatedWorker(store, lease=30).depart()
    both = [
        (crashed.id, "its process was killed", []),
        (silent.id, "the worker stopped renewing its lease", [task_id]),
    ]
    assert lost() == both

    for _ in range(5):
        clock.advance(10)
        exhaust(store, maintenance.recover)
    assert api.get(f"/tasks/{task_id}").json()["status"] == "pending"
    assert lost() == both
    clock.advance(86_400)
    assert lost() == []


def test_a_queue_counts_what_is_not_ready_apart(api, store):
    submit_many(store, 2, queue="a")
    submit_many(store, 3, queue="a", delay=60)
    submit(store, queue="b", depends_on=[submit(store, queue="b")])
    submit(store, queue="nobody-names-it", delay=60)
    submit(store, queue="a", delay=60)
    found = api.get("/metrics/queues").json()["items"]
    counts = {each["queue"]: (each["depth"], each["not_ready"]) for each in found}
    assert (counts["a"], counts["b"], counts["nobody-names-it"]) == ((2, 4), (1, 1), (0, 1))


def test_a_starved_task_that_is_moved_ahead_counts_at_its_own_priority(api, store, worker, clock):
    api.put("/limits/job?allow_unknown=true", json={"concurrency": 2})
    submit_many(store, 30, priority="high")
    starved = submit(store, priority="low")
    clock.advance(3600)
    while api.get(f"/tasks/{starved}").json()["waiting_for"] == "limit":
        worker.complete(worker.claim_one())
    (served,) = (each for each in store.run(metrics.queues()) if each.depth)
    assert served.priorities["low"].depth == 0
    (shown,) = (each for each in api.get("/metrics/queues").json()["items"] if each["depth"])
    depths = {name: backlog["depth"] for name, backlog in shown["priorities"].items()}
    assert depths == {"high": served.depth - 1, "medium": 0, "low": 1}


def test_groups_can_be_paged_by_size(api, store, worker):
    for name, size in (("middle", 2), ("large", 3), ("small", 1)):
        submit_many(store, size, name)
        worker.drain("permanent")

    first = api.get("/dlq/groups?sort=count&limit=2").json()
    rest = api.get(f"/dlq/groups?sort=count&limit=2&cursor={first['next_cursor']}").json()
    assert [each["count"] for each in first["items"] + rest["items"]] == [3, 2, 1]
    assert rest["next_cursor"] is None


def test_a_worker_over_http_that_stops_asking_for_work_is_not_lost(api, clock):
    assert api.post("/claims", json={"worker": "node", "names": ["job"], "wait": 0}).is_success
    clock.advance(3600)
    assert api.get("/metrics/workers/lost").json()["items"] == []
