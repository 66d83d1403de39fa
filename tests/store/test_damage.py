"""Records and indexes that something other than Taskflow has changed."""

import pytest

from taskflow.core.errors import StoreUnavailable, TaskflowError
from taskflow.store import maintenance, tasks
from taskflow.store.checks import integrity, rebuild
from taskflow.store.execution import limits
from taskflow.store.execution.claims import Report
from taskflow.store.monitoring import metrics
from taskflow.store.tasks import dlq, listing
from tests.store.flow.graphs import PREFIX, interrupted, set_limit, submit_workflow
from tests.support.simulation import BROKEN, SimulatedWorker, exhaust, submit, submit_many

FIELDS = [
    *("status", "name", "payload", "created_at", "ready_at", "started_at", "finished_at", "run_at"),
    *("scheduled_for", "version", "attempt", "retries", "max_retries", "losses", "timeout", "wait"),
    *("backoff", "queue", "priority", "token", "lane", "lingering", "blockers", "needed_by", "key"),
    *("selector", "trace", "redact", "error", "progress", "meta", "group", "workflow", "unique"),
    *("expires", "expires_at", "fair_key", "fair_weight", "cost", "aside", "boosted", "needs"),
]
GARBAGE = [b"gar bage", b"-1.5e999", b'\xff"', None]


def damage(raw, task_id, field, value):
    key = f"{PREFIX}task:{task_id}"
    raw.hdel(key, field) if value is None else raw.hset(key, field, value)


def statuses(raw, ids):
    return {raw.hget(f"{PREFIX}task:{each}", "status") for each in ids}


@pytest.mark.parametrize("moment", ["delayed", "ready", "running", "failing", "lost", "finished"])
def test_one_damaged_field_harms_no_other_task_of_its_batch(store, raw, clock, moment):
    store.run(maintenance.set_retention(3600, None))
    for number, field in enumerate(FIELDS * 2):
        value = GARBAGE[(number + number // len(FIELDS)) % 3] if number % 7 else None
        worker = SimulatedWorker(store)
        first, victim, last = submit_many(store, 3, delay=60, backoff={"base": 0})

        def at(now, victim=victim, field=field, value=value):
            if now == moment:
                damage(raw, victim, field, value)

        at("delayed")
        clock.advance(61)
        exhaust(store)
        at("ready")
        claims = worker.claim(50)
        for each in ("running", "failing", "lost"):
            at(each)
        if moment == "lost":
            worker.depart(outcome="lost", failure=BROKEN, started=[c.ticket for c in claims])
        else:
            ending = "error" if moment == "failing" else "completed"
            worker.exchange([Report(claim, ending, b"1", BROKEN) for claim in claims])
        SimulatedWorker(store).drain()
        assert statuses(raw, [first, last]) == {b"completed"}, (field, value)

        at("finished")
        listed = store.run(listing.find(listing.Filter(), 3)).items
        assert {first, last} <= {each.task_id for each in listed}, (field, value)
        clock.advance(3601)
        exhaust(store, maintenance.prune)
        assert statuses(raw, [first, last]) == {None}, (field, value)
    store.run(rebuild.repair())


def test_a_damaged_task_becomes_a_dead_letter_that_says_why_and_can_be_retried(store, worker, raw):
    ids = submit_many(store, 50)
    damage(raw, ids[25], "timeout", "soon")
    assert worker.drain() == ids[:25] + ids[26:]
    task = store.run(tasks.get(ids[25]))
    assert (task.status, task.error.type) == ("failed", "DamagedTask")
    assert "its field timeout was damaged" in task.error.message
    store.run(dlq.retry(task.task_id))
    assert worker.drain() == [task.task_id]


def test_a_record_that_is_no_hash_is_skipped(store, worker, raw):
    first, victim, last = submit_many(store, 3)
    raw.set(f"{PREFIX}task:{victim}", "text")
    assert worker.drain() == [first, last]


def fill(store, worker):
    """Tasks in every state. Gives the claim of the one that runs."""
    submit(store, max_retries=0)
    worker.drain("error")
    submit(store)
    worker.drain()
    store.run(tasks.cancel(submit(store)))
    set_limit(store, "limited", concurrency=1)
    submit_many(store, 3, "limited")
    claim = worker.claim_one()
    submit(store, delay=3600)
    submit_workflow(store, {"a": [], "b": ["a"]})
    submit_many(store, 450, priority="low")
    return claim


def picture(store):
    overview = store.run(metrics.overview())
    depths = {queue.queue: queue.depth for queue in store.run(metrics.queues())}
    listed = store.run(listing.find(listing.Filter(), 1000)).items
    return overview.tasks, depths, listed, store.run(limits.all_limits()), store.run(dlq.groups())


@pytest.mark.parametrize(
    "lost",
    [
        "queue:* depths",
        "created",
        "running retry_queue finished",
        "held:* lanes* limits:usage metrics",
    ],
)
def test_a_repair_brings_back_what_was_lost_and_changes_no_task(store, worker, raw, clock, lost):
    claim = fill(store, worker)
    before = picture(store)
    for pattern in lost.split():
        raw.delete(*raw.keys(PREFIX + pattern))
    assert store.run(integrity.verify())

    store.run(rebuild.repair())
    assert picture(store) == before
    worker.complete(claim)
    clock.advance(3601)
    assert len(worker.drain()) == before[0].pending


def test_a_repair_requeues_a_running_task_that_has_no_owner_and_lists_dead_letters(
    store, worker, raw
):
    claim = fill(store, worker)
    raw.delete(*raw.keys(f"{PREFIX}worker:*:*"), *raw.keys(f"{PREFIX}dlq*"))
    store.run(rebuild.repair())
    assert store.run(dlq.retry_all()) == 1
    assert claim.id in SimulatedWorker(store).drain()


def test_any_process_finishes_a_repair_whose_own_was_killed(store, worker):
    fill(store, worker)
    before = picture(store)
    store.run(interrupted(rebuild.repair(), after="rebuild"))
    with pytest.raises(StoreUnavailable, match="being upgraded or repaired"):
        store.run(rebuild.resume(0))
    assert picture(store) == before


@pytest.mark.damages_store
def test_a_task_that_a_damaged_index_interrupts_is_still_queued(store, worker, raw):
    raw.set(f"{PREFIX}created", "garbage")
    with pytest.raises(TaskflowError, match="WRONGTYPE"):
        submit(store, task_id="task_mine")
    raw.delete(f"{PREFIX}created")

    assert submit(store, task_id="task_mine") == "task_mine"
    assert worker.drain() == ["task_mine"]
