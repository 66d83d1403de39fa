from taskflow.sdk.handler.room import each_call
from taskflow.store import tasks
from taskflow.store.search import operations
from tests.api.fixtures import refusal, submit
from tests.support.simulation import submit_many


def bulk(api, action, **body):
    response = api.post("/tasks/bulk", json={"action": action, **body})
    assert response.status_code == 200, response.text
    return response.json()


def count(api, **query):
    return api.get("/tasks/count", params=query).json()["count"]


def test_a_customers_failures_are_counted_retried_and_audited(api, store, worker):
    changed = submit_many(store, 250, meta={"customer": "acme"})
    other = submit(api, meta={"customer": "zenith"})
    worker.drain("permanent")
    wanted = {"status": "failed", "meta": {"customer": "acme"}}
    assert bulk(api, "retry", filter=wanted, dry_run=True) == {"matched": 250, "operation_id": None}
    assert count(api, status="failed") == 251

    operation_id = bulk(api, "retry", filter=wanted, delay=60)["operation_id"]
    ended = api.get(f"/operations/{operation_id}").json()
    assert [ended[name] for name in ("status", "matched", "done")] == ["completed", 250, 250]
    assert count(api, waiting_for="time,limit", meta="customer:acme") == 250
    assert count(api, status="failed") == 1
    audited = api.get("/audit", params={"target": operation_id}).json()["items"]
    assert [each["action"] for each in audited] == ["finish_operation", "retry_by_filter"]
    assert "250 done" in audited[0]["detail"] and "acme" in audited[1]["detail"]

    def deeds(**query):
        found = api.get("/audit", params=query).json()["items"]
        return [(each["actor"], each["action"], each["target"]) for each in found]

    for task_id in (changed[0], changed[-1]):
        assert deeds(target=task_id) == [("local", "retry_by_filter", operation_id)]
    assert deeds(target=other) == []
    api.delete("/dlq")
    assert [deed[:2] for deed in deeds(target=other)] == [("local", "delete_by_filter")]


def test_an_operation_s_end_is_audited_once_though_the_reply_to_its_last_step_is_lost(api, store):
    submit(api)
    operation_id = bulk(api, "cancel", filter={}, hold=True)["operation_id"]
    store.run(operations.start(operation_id))

    def resend(call):
        yield call
        return (yield call)

    ended = store.run(each_call(operations.finish(operation_id), resend))
    (record,) = api.get("/audit?action=finish_operation").json()["items"]
    assert record["detail"] == ended.for_audit() == "cancel: 1 matched, 1 done, 0 refused; {}"


def test_a_held_operation_acts_only_on_what_it_counted_and_only_if_started(api):
    submit(api)
    started, dropped = (bulk(api, "delete", filter={}, hold=True)["operation_id"] for _ in range(2))
    later = submit(api)
    assert api.post(f"/operations/{dropped}/cancel").json()["status"] == "cancelled"
    assert api.post(f"/operations/{dropped}/start").json()["status"] == "cancelled"
    assert count(api) == 2
    api.post(f"/operations/{started}/start")
    assert [task["task_id"] for task in api.get("/tasks").json()["items"]] == [later]


def test_a_request_that_is_sent_again_starts_no_second_operation(api):
    def purge():
        submit(api, queue="junk", delay=60)
        return api.post("/queues/junk/purge", headers={"Idempotency-Key": "once"}).json()

    submit(api)
    assert purge() == purge()
    assert (count(api, queue="junk"), count(api)) == (1, 2)


def test_another_process_finishes_what_an_api_that_died_had_started(api, store, stack):
    last = submit_many(store, 450, queue="junk")[0]
    operation_id = bulk(api, "cancel", filter={"queue": "junk"}, hold=True)["operation_id"]
    store.run(operations.start(operation_id))
    assert [each["done"] for each in api.get("/operations").json()["items"]] == [0]
    stack.scheduler()
    assert store.run(tasks.await_result(last, 120)).status == "cancelled"
    assert api.get(f"/operations/{operation_id}").json()["done"] == 450


def test_ids_are_refused_once_their_tasks_have_left_the_status_that_was_seen(api, worker):
    replayed, dead = submit(api), submit(api)
    worker.drain("permanent")
    api.post(f"/dlq/{replayed}/retry")
    seen = {replayed: "failed", dead: "failed"}
    outcome = bulk(api, "delete", task_ids=list(seen), statuses=seen)
    assert outcome["succeeded"] == [dead]
    assert "it was failed when it was chosen" in outcome["refused"][0]["detail"]


def test_a_filter_that_could_match_more_than_was_meant_is_refused(api):
    for body, place in (
        ({}, "body: "),
        ({"filter": {}, "task_ids": ["task_a"]}, "body: "),
        ({"filter": {"stauts": "failed"}}, "body.filter.stauts"),
        ({"filter": {"queue": ""}}, "body.filter.queue"),
        ({"filter": {"q": ""}}, "body.filter.q"),
        ({"filter": {"waiting_for": ""}}, "body.filter.waiting_for"),
        ({"filter": {}, "delay": 5}, "body: "),
    ):
        assert refusal(api.post("/tasks/bulk", json={"action": "delete", **body})).startswith(place)


def test_an_operation_shows_no_secret_of_its_filter(api):
    held = bulk(api, "delete", filter={"meta": {"password": "hunter2hunter2"}})
    shown = api.get(f"/operations/{held['operation_id']}").text + api.get("/audit").text
    assert "password" in shown and "hunter2" not in shown
