"""The index gives what a plain reading of every task gives."""

import hashlib
import random
from contextlib import suppress
from datetime import timedelta

import pytest

from taskflow.core.errors import NotFound
from taskflow.core.tasks.filters import Filter
from taskflow.store import maintenance, tasks
from taskflow.store.checks import integrity, rebuild
from taskflow.store.execution import queues
from taskflow.store.execution.claims import Report
from taskflow.store.tasks import dlq, listing, submissions
from tests.api.fixtures import calls_of
from tests.support.simulation import BROKEN, exhaust, new_task, submit, submit_many

PREFIX = "taskflow:{default}:"


def every(store, wanted, limit=1000):
    found, cursor = [], None
    while True:
        page = store.run(listing.find(wanted, limit, cursor))
        found += page.items
        if (cursor := page.next_cursor) is None:
            return found
        assert len(page.items) == limit


def ids(store, **conditions):
    return [task.task_id for task in every(store, Filter(**conditions))]


def meets(task, key, wanted):
    def within(time, since, until):
        return not (since or until) or (time and (since or time) <= time <= (until or time))

    return (
        all(getattr(wanted, n) in (None, getattr(task, n)) for n in ("status", "name", "queue"))
        and wanted.priority in (None, task.priority)
        and wanted.type in (None, task.name, task.name.partition(".")[0])
        and wanted.key in (None, key)
        and (not wanted.waiting_for or task.waiting_for in wanted.waiting_for)
        and (wanted.meta or {}).items() <= task.meta.items()
        and within(task.created_at, wanted.since, wanted.until)
        and within(task.finished_at, wanted.finished_since, wanted.finished_until)
    )


@pytest.mark.parametrize("redis_server", ["functions"], indirect=True)
def test_any_mix_of_filters_lists_and_counts_just_its_tasks(store, worker, clock):
    dice, keys = random.Random(7), {}
    choices = {
        "queue": ["default", "mail", "slow"],
        "priority": ["high", "medium", "low"],
        "key": ["k1", "k2"],
        "meta": [{"customer": 'a"b'}, {"customer": "zoë", "plan": "pro"}, {"plan": "pro"}],
    }
    names = ["mail.send", "mail.read", "resize"]

    def some(options, share):
        return {name: dice.choice(each) for name, each in options.items() if dice.random() < share}

    store.run(queues.pause("slow"))
    for round in range(6):
        batch = [
            new_task(dice.choice(names), **some(choices, 0.7), **some({"delay": [9000]}, 0.1))
            for _ in range(130)
        ]
        keys |= {task.id: task.fields.get("key") for task in batch}
        store.run(submissions.submit(batch))
        endings = ["completed", "completed", "permanent"]
        worker.exchange([Report(c, dice.choice(endings), b"1", BROKEN) for c in worker.claim(60)])
        for task in dice.sample(every(store, Filter(), 1000), 30):
            if task.status == "pending":
                changes = [tasks.cancel(task.task_id), tasks.edit(task.task_id, "low")]
                store.run(dice.choice(changes))
            else:
                store.run((dlq.retry if task.status == "failed" else tasks.delete)(task.task_id))
        clock.advance(-90 if round == 3 else 60)
    worker.claim(20)

    all_tasks = every(store, Filter())
    options = choices | {
        "status": ["pending", "running", "completed", "failed", "cancelled"],
        "name": names,
        "type": ["mail", "resize"],
        "waiting_for": [["worker"], ["resume", "time"], ["time"], ["worker", "batch", "resume"]],
    }
    options["since"] = options["until"] = [task.created_at for task in all_tasks]
    ends = [task.finished_at for task in all_tasks if task.finished_at]
    options["finished_since"] = options["finished_until"] = ends
    filters = [Filter(**some(options, 0.25)) for _ in range(36)]
    filters += [Filter(status="failed", type="mail"), Filter(status="pending", queue="mail")]
    for n, wanted in enumerate(filters):
        if n == 24:
            store.run(rebuild.repair())
        expected = [task for task in all_tasks if meets(task, keys[task.task_id], wanted)]
        listed = every(store, wanted, 37)
        if wanted.status == "failed":
            assert [task.finished_at for task in listed] == sorted(
                (task.finished_at for task in expected), reverse=True
            ) or wanted.given == {"status"}
            listed.sort(key=lambda task: task.created_at, reverse=True)
        assert [task.task_id for task in listed] == [task.task_id for task in expected], wanted
        assert store.run(listing.count(wanted)) == len(expected), wanted
        assert len(store.run(listing.stamps(wanted))) == len(expected), wanted


def test_a_task_behind_thousands_is_found_without_reading_them(store, worker, raw):
    done = submit(store, meta={"customer": "acme"})
    worker.drain()
    submit_many(store, 3000, meta={"customer": "acme"})
    before = calls_of(raw, "hmget")
    assert ids(store, status="completed", type="job") == [done]
    assert store.run(listing.count(Filter(status="pending", name="job"))) == 3000
    assert calls_of(raw, "hmget") - before < 100


def test_a_replaced_or_reordered_task_is_found_by_its_new_options(store):
    submit_many(store, 100)
    options = {"unique_key": "u", "on_conflict": "replace"}
    for n in range(300):  # More changes than its block has slots.
        holder = submit(store, meta={"n": str(n)}, **options)
    assert ids(store, meta={"n": "299"}) == [holder]
    assert store.run(listing.count_stored(Filter(meta={"n": "298"}))) == 0
    assert store.run(listing.count(Filter(name="job"))) == 101


def values_that_look_alike():
    """The index has one hint for both."""
    hints = {hashlib.sha1(f"meta.n={n}".encode()).hexdigest()[:5]: n for n in range(5000)}
    hidden = min(set(range(5000)) - set(hints.values()))
    return str(hidden), str(hints[hashlib.sha1(f"meta.n={hidden}".encode()).hexdigest()[:5]])


@pytest.mark.parametrize("redis_server", ["functions"], indirect=True)
def test_tasks_with_many_values_of_their_own_keep_the_index_small_and_right(store, worker, raw):
    alike = values_that_look_alike()
    batch = [
        new_task(key=f"k{n}", meta={f"m{m}": f"{n}" for m in range(15)} | {"n": f"own {n}"})
        for n in range(480)
    ]
    for n, value in zip((100, 101), alike, strict=True):
        batch[n] = new_task(meta={f"m{m}": f"{n}" for m in range(15)} | {"n": value})
    store.run(submissions.submit(batch))
    worker.drain()
    assert ids(store, key="k479") == [batch[479].id]
    size = sum(raw.memory_usage(key, samples=0) for key in raw.keys(f"{PREFIX}index:*"))
    assert size <= 100 * len(batch)

    def expect_only(task, **conditions):
        assert ids(store, **conditions) == [task.id]
        assert store.run(listing.count_stored(Filter(**conditions))) == 1

    for _ in range(2):
        for task, value in zip(batch[100:102], alike, strict=True):
            expect_only(task, meta={"n": value})
        expect_only(batch[7], key="k7", meta={"m3": "7", "m14": "7"})
        for task in batch[102:240]:  # Their block is made anew.
            with suppress(NotFound):
                store.run(tasks.delete(task.id))


def test_a_limit_lists_the_unfinished_tasks_that_count_against_it(store, worker):
    def under(limit, name):
        task = new_task(name)
        task.fields = {**task.fields, **({"limit": limit} if limit else {})}
        store.run(submissions.submit([task]))
        return task.id

    under("pay", "refund")
    worker.drain()
    counted = [under(None, "pay"), under("pay", "refund"), under("pay", "pay")]
    under("vendor", "pay"), under(None, "refund")
    worker.claim_one()
    assert ids(store, limited_by="pay") == counted[::-1]
    assert ids(store, limited_by="pay", status="running") == counted[:1]
    assert store.run(listing.count(Filter(limited_by="pay"))) == 3
    assert store.run(listing.count(Filter(limited_by="pay", status="pending"))) == 2


def test_the_index_shrinks_with_the_tasks_that_remain(store, worker, raw):
    submit_many(store, 2400)
    while claims := worker.claim(200):
        endings = ["permanent"] + ["completed"] * 199
        worker.exchange(
            [Report(*each, b"1", BROKEN) for each in zip(claims, endings, strict=False)]
        )
    store.run(maintenance.set_retention(0, None))
    exhaust(store, maintenance.prune)
    dead = ids(store, status="failed", name="job")
    assert len(dead) >= 12 and dead == ids(store, status="failed")
    assert raw.zcard(f"{PREFIX}index:blocks") <= 2
    store.run(dlq.clear())
    assert ids(store, name="job") == [] and raw.keys(f"{PREFIX}index:*") == []


def test_a_damaged_index_stops_no_task_and_a_repair_makes_it_again(store, worker, raw):
    task_ids = submit_many(store, 600, queue="mail")
    for key in raw.keys(f"{PREFIX}index:1*"):
        raw.set(key, "not a hash")
    assert worker.drain() == task_ids
    store.run(rebuild.repair())
    assert ids(store, queue="mail", status="completed") == task_ids[::-1]
    assert store.run(integrity.verify()) == []


def test_text_is_found_as_it_was_copied(store):
    payload = {"to": "a b", "note": 'said "hi"\nthen left', "items": [1, 2], "path": "c:\\x"}
    task_id = submit(store, payload=payload, meta={"customer": "Acme Ltd"})
    submit(store, payload={"to": "ab"})
    for text in (
        '"to": "a b"',
        'to": "a b", "note',
        '{\n  "to": "a b",\n  "note"',
        '"items": [1, 2]',
        'said "hi"',
        'said \\"hi\\"\\nthen',
        "c:\\x",
        '"c:\\\\x"',
        "acme ltd",
        f"…{task_id[-8:]}",
        f" {task_id[-8:].upper()} ",
    ):
        assert ids(store, q=text) == [task_id], text
        assert store.run(listing.count(Filter(q=text))) == 1, text


def test_no_list_or_count_tells_whether_a_guess_at_a_masked_value_is_right(store, clock):
    secret = "correct-horse-battery"
    for _ in range(2):
        submit(store, payload={"password": secret}, meta={"ref": secret}, key=secret)
    since = clock.now() - timedelta(days=1)

    def answers(guess):
        for conditions in ({"meta": {"ref": guess}}, {"key": guess}, {"q": guess}):
            for more in ({}, {"q": "job"}, {"since": since, "status": "pending"}):
                wanted = Filter(**more | conditions)
                yield store.run(listing.find(wanted, 1, scan=1000))
                yield store.run(listing.count(wanted)), store.run(listing.stamps(wanted))

    assert list(answers(secret)) == list(answers("wrong-horse-battery"))
