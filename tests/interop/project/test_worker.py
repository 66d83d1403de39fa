"""One `taskflow celery worker`, on Redis, which the tests share. The last of them ends it."""

import math
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from celery import chain, chord, group
from celery.exceptions import (
    ChordError,
    InvalidTaskError,
    NotRegistered,
    TaskRevokedError,
    TimeLimitExceeded,
    WorkerLostError,
)

from taskflow.store import Store, maintenance
from taskflow.store.execution import catalog
from tests.support.servers import free_port
from tests.support.stack import answers
from tests.support.waiting import until

FLAGS = ("-Q", "celery,mail: outgoing", "-c", "1", "-l", "info", "-n", "one@test", "-B", "-Ofair")


@pytest.fixture(scope="module", autouse=True)
def worker(shop):
    port = free_port()
    process = shop.worker(*FLAGS, "--without-gossip", "--probe-port", port)
    process.url = f"http://127.0.0.1:{port}"
    return process


def started(result):
    until(lambda: result.state == "WAITING", "the task to start")
    return result


def test_what_differs_is_named_at_start_up(worker):
    assert "rate_limit counts across all workers, not for each: shop.tasks.mail" in worker.output
    assert "accept_content has pickle" in worker.output
    assert "'too often' is not scheduled" in worker.output
    until(lambda: answers(f"{worker.url}/health"))


def test_tasks_enter_the_catalogue_and_can_be_submitted_by_name(shop):
    store = Store(shop.redis.url, timeout=30)
    entries = {each.name: each for each in store.run(catalog.entries())}
    assert entries["shop.tasks.add"].description == "Add two numbers."
    assert entries["shop.tasks.add"].payload_schema["required"] == ["left"]
    assert entries["shop.tasks.mail"].queue.startswith("mail__outgoing")
    assert [(each.name, each.rate) for each in shop.app.limits.list()] == [
        ("shop.tasks.mail", "10/1s")
    ]
    assert shop.app.submit("shop.tasks.add", {"left": 2, "right": 3}).result(60) == 5
    spread = shop.app.submit("shop.tasks.echo", {"first": 1, "_args": [2], "x": 3})
    assert spread.result(60) == "([1, 2], {'x': 3})"


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ([1, 2, [3]], {"action": "echo"}),
        ([], {"first": None, "second": 2}),
        ([datetime(2030, 1, 2, tzinfo=UTC), Decimal("1.10"), b"\xff", 2**70], {}),
        ([math.nan], {}),
        ([1], {"_celery": 2, "_args": 3}),
    ],
)
def test_arguments_arrive_as_they_were_sent(shop, args, kwargs):
    assert shop.s("echo", *args, **kwargs).delay().get(60) == repr((args, kwargs))


def test_a_task_has_its_request_a_process_and_a_masked_record(shop, worker):
    options = {"queue": "mail: outgoing", "headers": {"shop": 7}, "priority": 6, "app_id": "till"}
    result = shop.s("mail", "ada", "hush-hush").apply_async(**options)
    celery_id, node, headers, own_process = result.get(60)
    assert (celery_id, node, headers["shop"], own_process) == (result.id, "one@test", 7, True)
    assert headers["app_id"] == "till"
    task = shop.task(result)
    assert (task.task_id, task.priority) == (f"task_celery_{result.id}", "low")
    assert task.payload["to"] == "ada"
    logged = [each.message for each in shop.app.handle(task.task_id).logs()]
    assert any(each.startswith("Writing to ada") for each in logged)
    assert worker.output.count("Writing to ada") == 1
    assert "hush-hush" not in f"{task} {logged} {worker.output}"
    shop.noted("task_prerun", result.id)


def test_what_a_producer_hides_from_celerys_logs_is_masked(shop):
    sent = shop.s("echo", "4111 2222", note="it's\nplain", rows=[(1, "é", [7])])
    result = sent.apply_async(argsrepr="('**** 2222',)")
    assert "4111 2222" in result.get(60)
    task = shop.task(result)
    assert "4111" not in str(task)
    assert (task.payload["note"], task.payload["rows"]) == ("it's\nplain", [[1, "é", [7]]])
    assert "hush-hush" not in str(shop.task(shop.s("mail", math.nan, "hush-hush").delay()))


def test_retries_are_attempts_and_the_last_failure_is_a_dead_letter(shop):
    result = shop.s("flaky", 2).delay()
    assert result.get(60) == 2
    attempts = shop.task(result).attempts
    assert [each.error and each.error.type for each in attempts] == ["KeyError", "KeyError", None]
    shop.noted("task_retry", result.id)

    result = shop.s("flaky", 3).on_error(shop.s("on_error")).delay()
    with pytest.raises(KeyError):
        result.get(60)
    dead = shop.task(result)
    assert (dead.status, dead.retries, dead.error.type) == ("failed", 2, "KeyError")
    assert "raise KeyError" in dead.error.traceback
    shop.noted("errback", result.id, "KeyError")
    shop.noted("on_failure", result.id, "KeyError")

    shop.app.dlq.retry(dead.task_id, payload=dead.payload | {"failures": 0})
    assert shop.app.handle(dead.task_id).result(60) == 0
    assert shop.celery.backend.get_task_meta(result.id, cache=False)["status"] == "SUCCESS"


def test_a_task_may_use_its_id_again(shop):
    assert shop.s("count_down", 2).delay().get(60) == 2
    assert shop.s("delegate", 2).delay().get(60) == 3
    assert shop.s("reject_once").delay().get(60) == "again"
    for _ in range(3):
        shop.s("note", "same").apply_async(task_id="same")
    until(lambda: shop.notes().count("same") == 3)


def test_canvas(shop):
    s = shop.s
    assert chain(s("add", 1, 2), s("add", 3), s("add", 4))().get(60) == 10
    assert group([s("add", n, n) for n in range(3)], app=shop.celery)().get(60) == [0, 2, 4]
    assert chord([s("add", n, n) for n in range(4)], s("total"), app=shop.celery)().get(60) == 12
    s("add", 20, 22).apply_async(link=s("note", "linked"))
    shop.noted("42", "linked")


def test_a_countdown_waits_in_the_store_until_it_is_revoked(shop):
    result = shop.s("add", 1).apply_async(countdown=3600)
    until(lambda: shop.app.list_tasks(status="pending", meta={"celery_id": result.id}).items)
    result.revoke()
    with pytest.raises(TaskRevokedError):
        result.get(60)
    assert shop.task(result).status == "cancelled"
    shop.noted("task_revoked", result.id)


def test_a_task_that_has_expired_or_was_revoked_beforehand_never_runs(shop):
    expired = shop.s("add", 1).apply_async(countdown=7200, expires=3600)
    shop.celery.control.revoke("early", reply=True, limit=1, timeout=60)
    early = shop.s("add", 1).apply_async(task_id="early")
    for result in (expired, early):
        with pytest.raises(TaskRevokedError):
            result.get(60)
        assert shop.task(result).status == "cancelled"
        assert f"task_prerun {result.id}" not in shop.notes()


def test_only_terminate_stops_a_task_that_has_started(shop, tmp_path):
    result = started(shop.s("held", str(tmp_path / "gate"), 5).delay())
    shop.celery.control.broadcast("no_such_command", arguments={"n": 1})
    inspect = shop.celery.control.inspect(limit=1, timeout=60)
    assert inspect.ping() == {"one@test": {"ok": "pong"}}
    assert [each["id"] for each in inspect.active()["one@test"]] == [result.id]
    shop.celery.control.revoke(result.id, reply=True, limit=1, timeout=60)
    (tmp_path / "gate").touch()
    assert result.get(60) == 5

    result = started(shop.s("held", "never").delay())
    result.revoke(terminate=True)
    with pytest.raises(TaskRevokedError):
        result.get(60)


def test_time_limits(shop):
    assert shop.s("held", "never").apply_async(soft_time_limit=1).get(60) == "interrupted"
    result = shop.s("held", "never").on_error(shop.s("on_error")).apply_async(time_limit=0.2)
    with pytest.raises(TimeLimitExceeded):
        result.get(60)
    assert [each.error.type for each in shop.task(result).attempts] == ["TaskTimeout"]
    shop.noted("on_failure", result.id, "TimeLimitExceeded")
    assert shop.notes().count(f"errback {result.id} TimeLimitExceeded") == 1


@pytest.mark.opt_in
def test_a_task_that_kills_its_process_fails_its_chord(shop):
    result = chord([shop.s("crash"), shop.s("add", 1)], shop.s("total"), app=shop.celery)()
    with pytest.raises((WorkerLostError, ChordError), match="exited with status 3"):
        result.get(120)


def test_what_cannot_run_is_refused_and_kept(shop):
    with pytest.raises(InvalidTaskError, match="pickle is refused: reading a pickle runs"):
        shop.s("add", 1).apply_async(serializer="pickle").get(60)
    with pytest.raises(NotRegistered):
        shop.s("absent").delay().get(60)
    with pytest.raises(InvalidTaskError, match="TASKFLOW_BLOB_URL"):
        shop.s("add", "x" * 2**20, "").delay().get(60)
    with pytest.raises(InvalidTaskError, match="invalid ETA"):
        shop.s("add", 1).apply_async(eta="soon").get(60)
    with shop.celery.connection() as connection:
        broker = connection.default_channel.client
        broker.lpush("celery", "[", '{"properties": {"delivery_tag": 1}}')
        until(lambda: broker.llen("celery.refused") == 6)


def test_beat_entries_become_schedules(shop):
    found = {each.name: each for each in shop.app.schedules.list().items}
    assert (found["report"].cron, found["report"].timezone) == (
        "0,20,40 8-10,17 * * 1-5",
        "Europe/Paris",
    )
    tick = found["tick"]
    assert tick.every == 3600
    shop.app.submit(tick.task.type, tick.task.payload)
    shop.noted("tick")

    [monthly] = (each for name, each in found.items() if name.startswith("first_monday"))
    assert monthly.cron == "0 9 1-7 * *"
    # In Paris, these are the first Monday of 2024 and the Tuesday after it.
    for day, is_sent in ((1, True), (2, False)):
        due = datetime(2024, 1, day, 8, tzinfo=UTC)
        task = monthly.task
        handle = shop.app.submit(task.type, task.payload, run_at=due)
        assert bool(handle.result(60)) == is_sent


@pytest.mark.faults
def test_a_kill_loses_nothing(shop, worker, tmp_path):
    gate = str(tmp_path / "gate")
    running = started(chain(shop.s("held", gate, 20), shop.s("add", 1))().parent)
    queued = chord([shop.s("add", n) for n in range(50)], shop.s("total"), app=shop.celery)()
    worker.kill_all()
    unread = shop.s("add", 2, 2).delay()
    (tmp_path / "gate").touch()

    successor = shop.worker("-c", "1")
    Store(shop.redis.url, timeout=30).run(maintenance.advance_clock(60))
    assert (running.get(60), running.children[0].get(60)) == (20, 21)
    assert (queued.get(60), unread.get(60)) == (sum(range(50)), 4)
    assert shop.task(running).attempts[0].outcome == "lost"

    successor.terminate()
    assert successor.wait(60) == 0
    assert shop.notes()[-2:] == ["worker_process_shutdown", "worker_shutdown"]
    assert shop.notes().count("worker_ready") == 2
