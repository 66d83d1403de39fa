"""Large numbers of tasks, a full server, and records that vanish."""

from datetime import UTC, datetime

import pytest

from taskflow.core.errors import ConfigError, StoreFull
from taskflow.core.tasks.models import LogLine
from taskflow.store import Store, maintenance, tasks
from taskflow.store.checks import diagnosis, integrity
from taskflow.store.execution import claims, journal
from taskflow.store.monitoring import metrics
from taskflow.store.tasks import dlq, listing
from tests.support.servers import RedisServer
from tests.support.simulation import SimulatedWorker, exhaust, submit, submit_many

PREFIX = "taskflow:{default}:"


def steps_of(store, step):
    counts = []
    while True:
        done = store.run(step())
        counts.append(done.count)
        if done.next_in != 0:
            return counts


@pytest.mark.parametrize("count", [3000, pytest.param(200_000, marks=pytest.mark.opt_in)])
@pytest.mark.timeout(1800)
def test_any_number_of_tasks_moves_in_bounded_steps(store, clock, raw, count):
    raw.slowlog_reset()
    submit_many(store, count, delay=3600, max_retries=0)
    clock.advance(3601)
    promoted = steps_of(store, maintenance.promote)

    silent = SimulatedWorker(store, lease=100)
    for _ in range(3000 // 250):
        silent.claim(250)
    recovered = []
    for _ in range(3):
        clock.advance(40)
        recovered += steps_of(store, maintenance.recover)

    worker = SimulatedWorker(store)
    worker.drain("error")
    assert store.run(dlq.retry_all()) == count
    worker.drain()
    store.run(maintenance.set_retention(0, None))
    pruned = steps_of(store, maintenance.prune)

    assert [sum(promoted), sum(recovered), sum(pruned)] == [count, 3000, count]
    assert max(promoted + recovered + pruned) <= 500
    print("slowest scripts, in µs:", sorted(each["duration"] for each in raw.slowlog_get(128))[-5:])


def test_nothing_is_left_of_tasks_once_they_are_pruned(store, worker, clock, raw):
    line = LogLine(at=datetime.now(UTC), attempt=1, level="INFO", logger="job", message="hello")

    def live_and_die(count):
        for n in range(count):
            for fate in ("complete", "fail", "cancel"):
                submit(store, unique_key=f"{fate}{n}", max_retries=0)
                claim = worker.claim_one()
                store.run(claims.annotate(claim, lines=[line]))
                store.run(journal.save_step(claim, "step", b"1"))
                if fate == "cancel":
                    store.run(tasks.cancel(claim.id))
                (worker.fail if fate == "fail" else worker.complete)(claim)
        store.run(dlq.clear())
        clock.advance(86_401)
        exhaust(store, maintenance.prune)
        return {key for key in raw.scan_iter(count=1000) if raw.ttl(key) == -1}

    live_and_die(1)  # Statistics get their keys once their first minute is over.
    assert live_and_die(1) == live_and_die(60)


def test_a_full_server_refuses_submissions_and_still_drains(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        store = Store(server.url, timeout=60)
        ids = submit_many(store, 300)
        server.client.config_set("maxmemory", 1)
        with pytest.raises(StoreFull, match="is full"):
            submit(store)
        worker = SimulatedWorker(store)
        assert worker.heartbeat() == []
        assert worker.drain() == ids
        store.run(maintenance.set_retention(0, None))
        exhaust(store, maintenance.prune)
        overview = store.run(metrics.overview())
        assert (overview.totals.submitted, overview.totals.completed) == (300, 300)
        assert overview.tasks.completed == 0
        store.close()


def test_a_server_that_could_lose_tasks_is_warned_of(tmp_path):
    with RedisServer(tmp_path / "redis", maxmemory_policy="allkeys-lru") as server:
        store = Store(server.url, timeout=60)
        eviction, persistence = store.run(diagnosis.warnings())
        assert "allkeys-lru" in eviction
        assert "appendonly yes" in persistence
        server.client.config_set("maxmemory-policy", "noeviction", "appendonly", "yes")
        (syncing,) = store.run(diagnosis.warnings())
        assert "set appendfsync always" in syncing
        server.client.config_set("appendfsync", "always")
        assert store.run(diagnosis.warnings()) == []
        store.close()


def test_a_record_removed_by_hand_is_reported_and_skipped_wherever_it_was(
    store, worker, clock, raw
):
    dead = submit(store, max_retries=0)
    worker.drain("error")
    running = submit(store)
    claim = worker.claim_one()
    delayed, (ready, good) = submit(store, delay=60), submit_many(store, 2)
    orphans = [dead, running, delayed, ready]
    raw.delete(*(f"{PREFIX}task:{each}" for each in orphans))

    faults = "\n".join(store.run(integrity.verify()))
    assert all(f"{each} has no record" in faults for each in orphans)
    assert [each.task_id for each in store.run(listing.find(listing.Filter())).items] == [good]
    worker.complete(claim)
    clock.advance(61)
    assert worker.drain() == [good]
    store.run(dlq.clear())
    assert store.run(metrics.overview()).totals.orphans == 4


@pytest.mark.damages_store
@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        (("HINCRBY", f"{PREFIX}metrics", "pending", 1), "the counter says 2"),
        (("DEL", f"{PREFIX}queue:default:medium"), "but it holds 0"),
        (("DEL", f"{PREFIX}running"), "is running, in claims and created, not"),
    ],
)
def test_verification_finds_indexes_that_disagree(store, worker, raw, damage, finding):
    submit_many(store, 2)
    worker.claim_one()
    raw.execute_command(*damage)
    (fault,) = store.run(integrity.verify())
    assert finding in fault


@pytest.mark.damages_store
def test_a_store_of_a_newer_format_is_refused(store, raw):
    raw.hset(f"{PREFIX}meta", "format", 3)
    with pytest.raises(ConfigError, match="a newer Taskflow wrote this store"):
        submit(store)
