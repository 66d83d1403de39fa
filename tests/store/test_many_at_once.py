"""The short ways for tasks that are alike must give what the long ways give."""

import json
import random
import re
from contextlib import closing
from dataclasses import replace

import pytest

from taskflow.core.bounds import MAX_STEPS
from taskflow.core.names import new_id
from taskflow.store import Store, tasks
from taskflow.store.execution import journal
from taskflow.store.execution.claims import Report
from taskflow.store.monitoring import events, metrics
from taskflow.store.tasks import submissions
from tests.support.simulation import exhaust, new_task, submit, submit_many

# Some have the same values under other names, and some differ only in a value.
OPTIONS = [
    {},
    {"timeout": 5},
    {"timeout": 7},
    {"max_retries": 5},
    {"meta": {"a": "1"}},
    {"meta": {"a": "2"}},
    {"key": "5"},
    {"type": "other"},
]


def completed(claims):
    return [Report(each, "completed", each.payload, seconds=0.002) for each in claims]


def stored_by(store, raw):
    """Every key of a tenant, with its times and the ids of its events left out."""
    prefix = f"taskflow:{{{store.tenant}}}:"
    readers = {
        b"hash": lambda key: sorted(raw.hgetall(key).items()),
        b"list": lambda key: raw.lrange(key, 0, -1),
        b"zset": lambda key: raw.zrange(key, 0, -1),
        b"string": raw.get,
        b"stream": lambda key: [fields for _, fields in raw.xrange(key)],
    }
    found = {
        key.decode().removeprefix(prefix): repr(readers[raw.type(key)](key))
        for key in raw.keys(f"{prefix}*")
        if not re.search(rb":(stats|meta$)", key)  # These depend on the minute.
    }
    return {name: re.sub(r"\d{16}", "T", text) for name, text in found.items()}


@pytest.mark.parametrize("used", [{"name"}, submissions._PLAIN], ids=["none", "all"])
def test_plain_tasks_are_stored_as_any_others_are(store, redis_url, raw, used):
    options = {"queue": "q", "priority": "high", "timeout": 5, "max_retries": 1, "key": "k"}
    options |= {"meta": {"a": "1"}, "callback_url": "https://example.com/", "backoff": {"base": 1}}
    every = dict.fromkeys(used, "x") | new_task(**options).fields
    fields = {name: every[name] for name in used}
    with closing(Store(redis_url, new_id("other"), 30)) as other:
        for count in (2, 120):
            new = [new_task(payload={"n": "x" * n}) for n in range(count)]
            alike = [replace(task, fields=fields) for task in new]
            apart = [replace(task, fields={**fields}) for task in new]
            assert [next(submissions.submit(each)).name for each in (alike, apart)] == [
                "enqueue",
                "submit",
            ]
            assert store.run(submissions.submit(alike)) == other.run(submissions.submit(apart))
        assert stored_by(store, raw) == stored_by(other, raw)
        assert raw.hget(f"taskflow:{{{store.tenant}}}:meta", "stamp") == raw.hget(
            f"taskflow:{{{store.tenant}}}:task:{new[-1].id}", "created_at"
        )
    assert sum(each.all.submitted for each in store.run(metrics.periods("minute", 5))) == 122


@pytest.mark.parametrize("keys", [[None], ["a", "b", "c"]])
def test_each_claim_has_its_own_task_s_options_whatever_came_before(store, worker, keys):
    choose, wanted = random.Random(1).choice, {}
    for run in range(40):
        options = choose(OPTIONS)
        for n in range(choose([1, 3])):
            payload, key = {"n": choose([0, f"{run}.{n}"])}, choose(keys)
            task_id = submit(store, payload=payload, fair_key=key, **options)
            wanted[task_id] = (
                options.get("type", "job"),
                payload,
                options.get("timeout", 600),
                options.get("max_retries", 3),
                f" {key}".encode() if key else b"",
            )

    assert wanted == {
        each.id: (each.name, json.loads(each.payload), each.timeout, each.max_retries, each.group)
        for each in worker.claim(200)
    }


def test_a_task_that_changed_while_queued_is_not_taken_for_its_neighbours(store, worker, raw):
    first, cancelled, third, damaged, fifth = submit_many(store, 5)
    store.run(tasks.cancel(cancelled))
    raw.hset(f"taskflow:{{{store.tenant}}}:task:{damaged}", "created_at", "soon")

    assert [each.id for each in worker.claim(5)] == [first, third, fifth]
    assert store.run(tasks.get(damaged)).error.type == "DamagedTask"


def test_a_lot_is_announced_and_counted_task_by_task(store, worker):
    ids = submit_many(store, 230)
    reports = completed(worker.claim(230))
    for report in reports[5::10]:
        report.seconds = 2
    worker.exchange(reports)

    entries = [events.expand(each) for each in store.run(events.read_entries(b"0"))]
    assert max(map(len, entries)) == 100
    assert [e.task_id for entry in entries for e in entry if e.event == "completed"] == ids
    stats = store.run(metrics.lifetime())["job"]
    assert sorted(filter(None, stats.run_buckets)) == [23, 207]
    assert (stats.completed, sum(stats.wait_buckets)) == (230, 230)
    assert store.run(tasks.result(ids[-1])).result == {"n": 229}


def test_a_dependant_that_comes_while_its_dependency_runs_in_a_lot_is_released(store, worker):
    ids = submit_many(store, 3)
    claims = worker.claim(3)
    dependant = submit(store, depends_on=[ids[1]])
    worker.exchange(completed(claims))
    exhaust(store)

    assert worker.claim_one().id == dependant


def test_a_cancel_spoils_no_other_result_of_its_lot(store, worker):
    ids = submit_many(store, 3)
    claims = worker.claim(3)
    store.run(tasks.cancel(ids[1]))

    assert worker.exchange(completed(claims)).held == 0
    results = [store.run(tasks.result(each)).result for each in ids]
    assert results == [{"n": 0}, None, {"n": 2}]


@pytest.mark.parametrize(
    ("options", "payload_bytes", "count", "is_staged"),
    [({}, 10, 1000, False), ({"delay": 60}, 10, 501, True), ({}, 500_000, 5, True)],
)
def test_a_submission_goes_in_one_script_only_if_that_is_quick(
    store, raw, monkeypatch, options, payload_bytes, count, is_staged
):
    model, called, answer = (
        new_task(payload={"t": "x" * payload_bytes}, **options),
        [],
        store._answer,
    )
    monkeypatch.setattr(store, "_answer", lambda call: called.append(call.name) or answer(call))
    store.run(submissions.submit([replace(model, id=new_id("task")) for _ in range(count)]))

    assert ("stage" in called) == is_staged
    assert store.run(metrics.overview()).tasks.pending == count


def test_a_step_past_the_limit_leaves_nothing_and_holds_up_no_other(store, worker, raw):
    submit_many(store, 2)
    full, other = worker.claim(2)
    timeline = f"taskflow:{{{store.tenant}}}:timeline:{full.id}"
    raw.rpush(timeline, *["0 {}"] * (MAX_STEPS - 1))
    steps = [(full, "last"), (full, "too many"), (other, "first")]

    stored = store.run(journal.save_steps([journal.FinishedStep(*s, b"1", b"{}") for s in steps]))

    assert stored == [True, False, True]
    assert store.run(journal.read(full.id)).steps == {"last": b"1"}
    assert raw.llen(timeline) == MAX_STEPS
