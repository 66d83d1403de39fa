"""The API answers alike whether a task is in Redis or only in history."""

from datetime import UTC, datetime

import pytest

from taskflow import Taskflow
from taskflow.core.tasks.models import LogLine
from taskflow.history import conditions, reads
from taskflow.history import tasks as table
from taskflow.store import maintenance, tasks
from taskflow.store.execution import claims
from taskflow.store.tasks import listing
from tests.api.fixtures import serving
from tests.history.test_archiving import catch_up, prune, rows
from tests.support.simulation import submit, submit_many

AWKWARD = {
    "nul\0key": "nul\0value",
    "escapes": "\\u0000 \\N \t\r\n \\. '; -- %s",
    "text": "größe \U0001f600 \u2028",
    "numbers": [10**3999, -(2**63), 0.1, 1e-320, 1.0, 1e300],
    "empty": [[], {}, "", None],
    "b": {"z": 1, "a": 2},
}


@pytest.fixture
def api(archiver, settings):
    with serving(settings) as client:
        yield client


def listed(api, limit, **filters):
    found, cursor = [], {}
    while True:
        page = api.get("/tasks", params={"limit": limit, **filters, **cursor}).json()
        assert len(page["items"]) <= limit and not page["partial"]
        found += page["items"]
        if page["next_cursor"] is None:
            return found
        cursor = {"cursor": page["next_cursor"]}


def test_a_pruned_task_reads_exactly_as_it_did_whatever_its_json(
    api, archiver, store, worker, clock
):
    parent = submit(store)
    worker.drain()
    task_id = submit(store, payload=AWKWARD, meta={"user": "a\0b"}, key="\0", depends_on=[parent])
    worker.fail(worker.claim_one())
    clock.advance(10)
    store.run(maintenance.promote())
    claim = worker.claim_one()
    line = LogLine(at=datetime.now(UTC), attempt=2, level="INFO", logger="job", message="a\0b")
    store.run(claims.annotate(claim, lines=[line]))
    worker.complete(claim, AWKWARD)
    paths = [f"/tasks/{task_id}{part}" for part in ("", "/result", "/logs")]
    before = [api.get(path).text for path in paths]

    catch_up(archiver, store)
    assert prune(store) == 2
    assert [api.get(path).text for path in paths] == before
    assert api.get(paths[0]).json()["payload"] == api.get(paths[1]).json()["result"] == AWKWARD


def test_credentials_do_not_reach_postgres(archiver, postgres, store, worker):
    payload = {"url": "https://u:hunter2@a.example", "headers": {"Authorization": "hunter2"}}
    submit(store, payload=payload, callback_url="https://u:hunter2@b.example")
    worker.drain()
    catch_up(archiver, store)
    stored = postgres.sql("SELECT task::text FROM taskflow.tasks AS task")
    assert "a.example" in str(stored) and "hunter2" not in str(stored)


def test_lists_are_the_same_before_and_after_pruning(
    api, archiver, store, worker, clock, monkeypatch
):
    monkeypatch.setattr(conditions, "_NEWEST_ROWS", 7)
    monkeypatch.setattr(table, "_TEXT_STRETCH", 5)
    for n in range(30):
        options = {"queue": f"q{n % 2}", "priority": "high" if n % 7 else "low"}
        options |= {
            "meta": {"user": f"u\0{n % 4}"},
            "delay": 3600 * (n % 5 == 0),
            "key": f"k\0{n % 3}",
        }
        task_id = submit(store, f"mail.kind{n % 3}", {"note": f"Nul\0 100% {n % 6}"}, **options)
        if n % 9 == 4:
            store.run(tasks.cancel(task_id))
        worker.drain("permanent" if n % 8 == 3 else "completed")
    everything = listed(api, 1000)
    queries = [
        {},
        {"status": "completed"},
        {"status": "cancelled"},
        {"status": "failed"},
        {"type": "mail"},
        {"type": "mail.kind1", "queue": "q1"},
        {"priority": "low"},
        {"meta": "user:u\x002"},
        {"q": "nul\0 100% 2"},
        {"q": "it broke"},
        {"q": '"note": "Nul', "name": "mail.kind2"},
        {"key": "k\x001", "status": "completed"},
        {"finished_since": everything[21]["finished_at"], "queue": "q0"},
        {"finished_until": everything[21]["finished_at"]},
        {"q": everything[-2]["task_id"]},
        {"since": everything[20]["created_at"], "until": everything[5]["created_at"]},
    ]
    before = [listed(api, 1000, **query) for query in queries]
    assert all(before)

    def counts():
        return [api.get("/tasks/count", params=query).json()["count"] for query in queries]

    assert counts() == [len(each) for each in before]
    catch_up(archiver, store)
    monkeypatch.setattr(listing, "SHOWN_BY_MANY", 3)
    for kept in (10, 0):
        store.run(maintenance.set_retention(86_400, kept))
        assert prune(store) > 0
        assert counts() == [len(each) for each in before]
        for limit in (4, 1000):
            assert [listed(api, limit, **query) for query in queries] == before
    assert api.get("/tasks", params={"cursor": "9" * 16}).status_code == 200


def test_the_sdk_reads_and_deletes_from_one_list(archiver, postgres, store, worker):
    pruned = submit_many(store, 3, meta={"customer": "acme"})
    other = submit(store, meta={"customer": "zenith"})
    worker.drain()
    catch_up(archiver, store)
    prune(store)
    unarchived = submit(store, meta={"customer": "acme"})
    worker.drain()
    pending = submit(store, meta={"customer": "acme"})

    app = Taskflow()
    chosen = app.tasks(meta={"customer": "acme"})
    assert [task.task_id for task in chosen] == [pending, unarchived, *pruned[::-1]]
    assert (chosen.count(), app.tasks().count()) == (5, 6)
    assert (chosen.cancel(), chosen.delete()) == (1, 5)
    assert (chosen.count(), app.tasks().count(), list(chosen)) == (0, 1, [])
    catch_up(archiver, store)
    assert postgres.sql("SELECT task_id FROM taskflow.tasks") == [(other,)]


def test_a_deletion_reaches_what_is_pruned_after_it_was_confirmed_and_history_keeps_its_steps(
    api, archiver, postgres, store, raw, worker
):
    ended = submit(store)
    worker.drain()
    pending, changed = submit_many(store, 2)
    body = {"action": "delete", "filter": {"priority": "medium"}, "hold": True}
    path = f"/operations/{api.post('/tasks/bulk', json=body).json()['operation_id']}"
    api.patch(f"/tasks/{changed}", json={"priority": "low"})
    later = submit(store)
    worker.drain()
    catch_up(archiver, store)
    prune(store)
    assert raw.keys("*:task:*") == []

    api.post(f"{path}/start")
    assert [api.get(path).json()[name] for name in ("matched", "done")] == [3, 2]
    catch_up(archiver, store)
    assert set(postgres.sql("SELECT task_id FROM taskflow.tasks")) == {(changed,), (later,)}
    assert raw.keys("*:pruned") == raw.keys("*:deleting") == []

    raw.delete(*raw.keys("*:audit:tasks"), *raw.keys("*:audit"))
    (step,) = api.get("/audit", params={"target": ended}).json()["items"]
    assert (step["action"], step["task_ids"]) == ("delete_by_filter", [pending, ended])
    assert len(api.get("/audit?action=delete_by_filter").json()["items"]) == 1


def test_a_deleted_task_is_gone_at_once_and_then_from_postgres(
    api, archiver, postgres, store, worker
):
    pruned, live = submit_many(store, 2)
    worker.complete(worker.claim_one())
    worker.drain("permanent")
    catch_up(archiver, store)
    prune(store)
    assert api.delete(f"/tasks/{pruned}", headers={"If-Match": '"99"'}).status_code == 412
    for task_id in (pruned, live):
        assert api.delete(f"/tasks/{task_id}").status_code == 200
        assert api.get(f"/tasks/{task_id}").status_code == 404
    assert listed(api, 50) == []
    catch_up(archiver, store)
    assert rows(postgres) == []


def test_an_id_used_again_keeps_both_tasks_until_it_is_deleted(
    api, archiver, postgres, store, worker
):
    for n in (1, 2):
        submit(store, payload={"n": n}, task_id="task_mine")
        worker.drain()
        catch_up(archiver, store)
        prune(store)
    assert (api.get("/tasks/task_mine").json()["payload"], len(listed(api, 50))) == ({"n": 2}, 2)
    api.delete("/tasks/task_mine")
    catch_up(archiver, store)
    assert rows(postgres) == []


def test_a_retried_dead_letter_is_listed_once_as_it_now_is(api, archiver, store, worker):
    task_id = submit(store)
    worker.drain("permanent")
    catch_up(archiver, store)
    api.post(f"/dlq/{task_id}/retry")
    assert [task["status"] for task in listed(api, 50)] == ["pending"]


def test_another_tenant_sees_nothing_of_the_archive(archiver, settings, store, worker):
    task_id = submit(store)
    worker.drain()
    catch_up(archiver, store)
    with serving(settings.model_copy(update={"tenant": "other"})) as api:
        assert api.get(f"/tasks/{task_id}").status_code == 404
        assert listed(api, 50) == listed(api, 50, q=task_id) == []


def test_before_any_scheduler_has_run_history_is_empty_and_health_says_so(api, clock):
    assert (api.get("/tasks/task_unknown").status_code, listed(api, 50)) == (404, [])
    clock.advance(61)
    assert "no scheduler" in api.get("/health").json()["warnings"][0]


def test_an_outage_shows_in_health_and_leaves_what_redis_has_readable(
    api, archiver, postgres, store, worker, monkeypatch
):
    monkeypatch.setattr(reads, "_REST_SECONDS", 0)
    pruned = submit(store)
    worker.drain()
    catch_up(archiver, store)
    prune(store)
    assert api.get(f"/tasks/{pruned}").status_code == 200
    assert api.get("/health").json()["warnings"] == []

    postgres.kill()
    live = submit(store)
    worker.drain()
    archiver.run_once(store)
    health = api.get("/health")
    assert (health.status_code, health.json()["history"]["status"]) == (200, "failing")
    assert "PostgreSQL" in health.json()["warnings"][0]
    assert api.get(f"/tasks/{live}").status_code == 200
    assert api.get(f"/tasks/{pruned}").status_code == 503
    page = api.get("/tasks").json()
    assert ([task["task_id"] for task in page["items"]], page["partial"]) == ([live], True)

    postgres.start()
    assert api.get(f"/tasks/{pruned}").status_code == 200
