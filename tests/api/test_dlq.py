import json

import pytest

from taskflow.core.failures import Failure
from taskflow.core.masking import MASK
from tests.api.fixtures import refusal, submit

SECRET = {"url": "https://me:hunter2@example.test/", "headers": {"Authorization": "Bearer hunter2"}}


@pytest.fixture
def kill(api, worker):
    def dead_letter(type="job", payload=None, message="it broke"):
        task_id = submit(api, type, payload, max_retries=0)
        worker.fail(worker.claim_one(), Failure("ValueError", message))
        return task_id

    return dead_letter


def test_failures_with_one_cause_are_replayed_or_deleted_together(api, kill):
    missing = [kill(message=f"no user {n}") for n in (17, 4242)]
    kill("other")
    other, users = api.get("/dlq/groups").json()["items"]
    assert (users["count"], users["message"]) == (2, "no user <id>")
    path = f"/dlq/groups/{users['group']}"
    assert api.get(path).json() == users
    members = api.get("/tasks/dead", params={"group": users["group"]}).json()["items"]
    assert [task["task_id"] for task in members] == missing[::-1]

    assert api.post(f"{path}/retry", json={"delay": 60}).json() == {"retried": 2}
    assert api.get(f"/tasks/{missing[0]}").json()["waiting_for"] == "time"
    assert api.post(f"{path}/retry").status_code == 404
    assert api.delete(f"/dlq/groups/{other['group']}").json() == {"deleted": 1}
    assert api.get("/tasks/dead").json()["items"] == []


def test_every_dead_letter_can_be_retried_or_cleared(api, kill, worker):
    kill("a"), kill("b")
    assert api.post("/dlq/retry").json() == {"retried": 2}
    worker.drain("error")
    assert api.delete("/dlq").json() == {"deleted": 2}
    assert api.get("/tasks").json()["items"] == []


def test_only_a_dead_letter_can_be_retried(api):
    assert api.post(f"/dlq/{submit(api)}/retry").status_code == 409


def test_credentials_are_masked_wherever_a_task_is_shown(api, kill):
    task_id = kill(payload=SECRET)
    for path in (f"/tasks/{task_id}", f"/dlq/{task_id}", "/tasks", "/tasks/dead"):
        shown = api.get(path).text
        assert MASK in shown
        assert "hunter2" not in shown
    assert api.get("/tasks?q=hunter2").json()["items"] == []


def test_an_edit_keeps_the_credentials_that_it_left_masked(api, kill, worker):
    task_id = kill(payload=SECRET)
    shown = api.get(f"/dlq/{task_id}").json()["payload"]
    retried = api.post(f"/dlq/{task_id}/retry", json={"payload": shown | {"method": "PUT"}})
    assert "hunter2" not in retried.text
    assert json.loads(worker.claim_one().payload) == SECRET | {"method": "PUT"}


def test_a_mask_that_cannot_be_traced_to_its_credential_is_refused(api, kill):
    task_id = kill(payload=SECRET)
    for edit in ({"headers": {"X-Token": MASK}}, {"url": f"https://me:{MASK}@elsewhere.test/"}):
        response = api.post(f"/dlq/{task_id}/retry", json={"payload": edit})
        assert "type the credential again" in refusal(response)
    assert api.get(f"/tasks/{task_id}").json()["status"] == "failed"


def test_an_edit_must_suit_the_same_task(api, kill):
    path = f"/dlq/{kill('cpu', {'action': 'fibonacci', 'n': 1})}/retry"

    def retry(**payload):
        return api.post(path, json={"payload": payload})

    assert refusal(retry(action="fibonacci", n="two")).startswith("body.payload.n")
    assert "runs cpu.fibonacci again" in refusal(retry(action="factorial", n=2))
    assert "runs cpu.fibonacci again" in refusal(retry(operation="fibonacci", n=2))
    assert retry(action="fibonacci", n=2).json()["payload"]["n"] == 2
