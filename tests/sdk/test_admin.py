import asyncio
import itertools

import pytest

from taskflow import InvalidInput, NotFound, PermanentError, WrongState


@pytest.fixture
def fetch(app):
    @app.task
    def fetch(page: int, headers: dict[str, str] | None = None):
        if page < 0:
            raise PermanentError(f"no page {page}")
        return headers

    return fetch


def test_tasks_are_listed_by_their_meta_and_counted(app, fetch, work):
    mine = fetch.options(meta={"user": "1"}).submit_many([{"page": 1}, {"page": -1}])
    fetch.options(meta={"user": "2"}).submit(1)
    work()
    first = app.list_tasks(meta={"user": "1"}, limit=1)
    second = app.list_tasks(meta={"user": "1"}, cursor=first.next_cursor)
    assert [task.task_id for task in first.items + second.items] == [mine[1].id, mine[0].id]
    assert len(app.list_tasks(status="completed", type="fetch").items) == 2
    assert (app.metrics().tasks.completed, app.metrics().tasks.failed) == (2, 1)
    assert [worker.processed for worker in app.workers()] == [3]


@pytest.mark.parametrize(
    "bad", [{"status": "dead"}, {"meta": {"user": 1}}, {"limit": 0}, {"q": ""}]
)
def test_a_bad_filter_is_refused_by_name(app, bad):
    with pytest.raises(InvalidInput, match=f"^{next(iter(bad))}"):
        app.list_tasks(**bad)


def test_dead_letters_are_grouped_retried_and_cleared(app, fetch, work):
    fetch.submit_many({"page": -n} for n in (1, 2, 3))
    work()
    (group,) = app.dlq.groups().items
    assert group.count == len(app.dlq.list(group=group.group).items) == 3
    assert app.dlq.retry_all(group=group.group) == 3
    assert app.dlq.list().items == []
    work()
    assert app.dlq.clear() == 3


def test_an_edited_payload_is_checked_and_keeps_its_credentials(app, fetch, work):
    handle = fetch.submit(-1, {"Authorization": "Bearer secret"})
    work()
    with pytest.raises(InvalidInput, match=r"payload\.page"):
        app.dlq.retry(handle.id, payload={"page": "one"})
    app.dlq.retry(handle.id, payload=handle.get().payload | {"page": 1})
    work()
    assert handle.result() == {"Authorization": "Bearer secret"}
    with pytest.raises(WrongState):
        app.dlq.retry(handle.id)


def test_an_edited_payload_fills_the_key_again_unless_it_was_chosen(app, work):
    @app.task(concurrency=1, key="{user}")
    def sync(user: str):
        raise PermanentError("no such user")

    filled, chosen = sync.submit("ada"), sync.options(key="mine").submit("ada")
    work()
    for handle in (filled, chosen):
        app.dlq.retry(handle.id, payload={"user": "bob"})
    assert (filled.get().key, chosen.get().key) == ("bob", "mine")


def test_an_edited_payload_may_keep_or_drop_its_action_but_not_change_it(app, worker):
    handle = app.submit("cpu", {"action": "prime", "n": 1}, max_retries=0)
    worker.fail(worker.claim_one())
    with pytest.raises(InvalidInput, match=r"runs cpu\.primes again"):
        app.dlq.retry(handle.id, payload={"action": "factorial", "n": 2})
    for payload in ({"action": "prime", "n": 2}, {"n": 3}):
        app.dlq.retry(handle.id, payload=payload)
        assert handle.get().payload == payload
        worker.fail(worker.claim_one())


def test_a_paused_queue_waits(app, fetch, work):
    app.queues.pause("default")
    fetch.submit(1)
    assert work() == []
    assert [(each.queue, each.paused, each.depth) for each in app.queues.list()] == [
        ("default", True, 1)
    ]
    app.queues.resume("default")
    assert len(work()) == 1
    with pytest.raises(InvalidInput, match=r"^queue"):
        app.queues.pause("no such")


def test_a_limit_can_be_set_and_lifted(app, fetch, worker):
    app.limits.set("fetch", concurrency=1)
    fetch.submit_many([{"page": 1}] * 3)
    assert len(worker.claim(3)) == 1
    assert [(each.name, each.running, each.held) for each in app.limits.list()] == [("fetch", 1, 2)]
    app.limits.delete("fetch")
    assert len(worker.drain()) == 2
    with pytest.raises(InvalidInput, match="give concurrency, rate or both"):
        app.limits.set("fetch")


def test_a_schedule_can_be_set_paused_run_and_deleted(app, fetch):
    state = app.schedules.set("front", fetch.options(priority="low"), {"page": 1}, cron="@daily")
    assert (state.cron, state.next_run_at.hour) == ("0 0 * * *", 0)
    assert app.schedules.pause("front").next_run_at is None
    task = app.schedules.run("front").get()
    assert (task.name, task.priority, task.payload) == ("fetch", "low", {"page": 1})
    assert not app.schedules.resume("front").paused
    for task in (fetch, "fetch"):
        with pytest.raises(InvalidInput, match="page"):
            app.schedules.set("back", task, every=60)
    assert [each.name for each in app.schedules.list().items] == ["front"]
    app.schedules.delete("front")
    with pytest.raises(NotFound):
        app.schedules.get("front")


def test_a_coroutine_can_list_count_and_mend(app, fetch, work):
    good, *bad = fetch.submit_many({"page": page} for page in (1, -1, -2, -3))
    work()

    async def operate():
        assert len((await app.alist_tasks(status="completed")).items) == 1
        assert (await app.ametrics()).tasks.failed == 3
        assert [worker.processed for worker in await app.aworkers()] == [4]
        assert [group.count for group in (await app.dlq.agroups()).items] == [3]
        await app.dlq.aretry(bad[0].id, payload={"page": 2})
        assert [task.task_id for task in (await app.dlq.alist()).items] == [bad[2].id, bad[1].id]
        assert await app.dlq.aretry_all() == 2
        work()
        assert await app.dlq.aclear() == 2
        assert await good.alogs() == good.logs()
        await good.adelete()

    asyncio.run(operate())
    assert [task.task_id for task in app.list_tasks().items] == [bad[0].id]


def test_what_is_not_an_id_or_a_name_is_refused_by_the_argument_name(app, fetch):
    handle, schedules = fetch.submit(1), app.schedules
    calls = {
        "task_id": [app.handle, fetch.handle, app.dlq.retry],
        "workflow_id": [app.workflow_handle],
        "name": [schedules.get, schedules.pause, schedules.resume, schedules.run, schedules.delete],
    }
    for argument, takers in calls.items():
        for call, wrong in itertools.product(takers, [None, handle, "\ud800"]):
            with pytest.raises(InvalidInput, match=f"^{argument}: "):
                call(wrong)
    for sweep in (app.dlq.clear, app.dlq.retry_all):
        with pytest.raises(InvalidInput, match=r"^group: "):
            sweep(group=handle)
