"""A server that is short of memory."""

import json
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from taskflow.core.bounds import MIB
from taskflow.core.errors import StoreFull
from taskflow.store import Store, maintenance, tasks
from taskflow.store.checks import integrity, room
from taskflow.store.execution.claims import Report
from taskflow.store.execution.journal import save_step
from taskflow.store.integrations import archive
from taskflow.store.monitoring import metrics
from taskflow.store.tasks import dlq, submissions
from tests.store.flow.graphs import set_limit
from tests.support.servers import RedisServer
from tests.support.simulation import (
    SimulatedWorker,
    exhaust,
    is_stored,
    new_task,
    submit,
    submit_many,
)

LIMIT = 20 * MIB
LARGE = json.dumps("x" * 200_000).encode()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def store(server):
    server.client.flushall()
    server.client.config_set("maxmemory", LIMIT)
    with closing(Store(server.url, timeout=60)) as store:
        yield store
        assert store.run(integrity.verify()) == []


def used(store):
    return store.run(room.usage()).used


def finish_large(worker, count):
    """Gives their ids."""
    ids = submit_many(worker.store, count)
    for _ in ids:
        worker.exchange([Report(worker.claim_one(), "completed", LARGE)])
    return ids


def fill_with_work(store):
    with pytest.raises(StoreFull, match="is full"):
        for _ in range(200):
            submit(store, payload={"text": "x" * 200_000}, queue="later")


def test_finished_tasks_give_way_oldest_first_before_new_work_is_refused(store, clock):
    ids = finish_large(SimulatedWorker(store), 70)
    clock.advance(2)
    with suppress(StoreFull):
        for _ in range(40):
            submit(store, payload={"text": "x" * 200_000})

    assert store.run(metrics.overview()).tasks.pending == 40
    kept = [is_stored(store, each) for each in ids]
    assert kept == sorted(kept) and any(kept)
    assert store.run(metrics.overview()).totals.removed_early == kept.count(False) > 0


def test_a_result_that_is_just_in_is_waited_for_and_then_gives_way(store):
    finish_large(SimulatedWorker(store), 70)
    fill_with_work(store)
    assert store.run(metrics.overview()).tasks.completed == 0


def test_dead_letters_and_results_that_a_dependant_needs_stay(store, clock):
    worker = SimulatedWorker(store, queues=["default"])
    dead = submit(store, max_retries=0)
    worker.drain("error")
    needed, spare = finish_large(worker, 2)
    submit(store, depends_on=[needed], queue="later")
    clock.advance(2)
    fill_with_work(store)
    assert [is_stored(store, each) for each in (dead, needed, spare)] == [True, True, False]
    assert store.run(dlq.retry_all()) == 1


def test_results_that_the_archive_needs_stay(store, clock):
    store.run(archive.declare("postgresql://archive"))
    while store.run(archive.backfill()):
        pass
    ids = finish_large(SimulatedWorker(store), 3)
    clock.advance(2)
    fill_with_work(store)
    assert all(is_stored(store, each) for each in ids)


def test_pruning_makes_room_for_other_tenants_and_spares_a_small_one(store, server, clock):
    with closing(Store(server.url, "small", 60)) as small:
        few = submit_many(small, 100)
        SimulatedWorker(small).drain()
        finish_large(SimulatedWorker(store), 60)
        small.run(maintenance.advance_clock(2))
        clock.advance(2)
        server.client.config_set("maxmemory", used(store))
        exhaust(small, maintenance.prune)
        for _ in range(3):
            exhaust(store, maintenance.prune)
        assert used(store) < 0.92 * store.run(room.usage()).limit
        assert 85 < sum(is_stored(small, each) for each in few) < 100


def test_large_results_of_a_backlog_stay_within_half_again_of_the_limit(store):
    worker = SimulatedWorker(store)
    submit_many(store, 400)
    peak, reports = 0, []
    while batch := worker.exchange(reports, now=4).claims:
        reports = [Report(claim, "completed", LARGE) for claim in batch]
        peak = max(peak, used(store))
    assert peak < 1.5 * LIMIT
    assert store.run(metrics.overview()).totals.completed == 400


def test_work_stops_while_its_results_would_have_to_stay_and_goes_on_once_there_is_room(
    store, server
):
    worker = SimulatedWorker(store)
    submit(store, depends_on=submit_many(store, 200))
    in_hand = worker.claim(30)
    while claims := worker.claim():
        worker.exchange([Report(claims[0], "completed", LARGE)])
    with pytest.raises(StoreFull):
        while claim := in_hand.pop():
            worker.exchange([Report(claim, "completed", LARGE)])
    assert used(store) < 1.5 * LIMIT
    with pytest.raises(StoreFull):
        store.run(save_step(claim, "step", LARGE))

    server.client.config_set("maxmemory", 0)
    worker.exchange([Report(claim, "completed", LARGE)])
    assert store.run(tasks.result(claim.id)).status == "completed"
    assert worker.claim()


def test_callbacks_that_hold_large_results_are_not_stuck_behind_the_backlog(store):
    worker = SimulatedWorker(store)
    submit_many(store, 200, callback_url="https://shop.example/done")
    reports = []
    while batch := worker.exchange(reports, now=2).claims:
        reports = [
            Report(each, "completed", LARGE if each.name == "job" else b"1") for each in batch
        ]
    assert store.run(metrics.overview()).totals.completed == 400


def test_a_store_far_above_a_lowered_limit_drains_though_tasks_fail(store, server):
    server.client.config_set("maxmemory", 0)
    for _ in range(200):
        submit(store, payload={"text": "x" * 200_000}, max_retries=0)
    server.client.config_set("maxmemory", LIMIT)
    worker = SimulatedWorker(store)
    worker.fail(worker.claim_one())
    worker.fail(worker.claim_one())
    assert len(worker.drain()) == 198


@pytest.mark.parametrize("limit", [None, 2])
def test_dependants_go_first_when_their_dependencies_results_fill_the_store(store, limit):
    worker = SimulatedWorker(store)
    if limit:
        set_limit(store, "child", concurrency=limit)
    for parent in submit_many(store, 200):
        submit(store, "child", depends_on=[parent])
    reports = []
    for _ in range(400):
        reports = [
            Report(each, "completed", LARGE if each.name == "job" else b"1")
            for each in worker.exchange(reports, now=2).claims
        ]
    assert store.run(metrics.overview()).totals.completed == 400


def test_a_batch_that_would_outgrow_the_limit_once_unpacked_is_refused_whole(store):
    task = new_task()
    with pytest.raises(StoreFull):
        store.run(submissions.submit([replace(task, id=f"task_{n}") for n in range(60_000)]))
    assert store.run(metrics.overview()).tasks.pending == 0
