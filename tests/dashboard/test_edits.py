"""An action changes what the page showed, once, and nothing else."""

import re

from playwright.sync_api import expect

from taskflow.core.tasks.catalog import CatalogEntry
from taskflow.core.tasks.limits import Limit
from taskflow.store import tasks
from taskflow.store.execution import limits
from taskflow.store.monitoring import metrics
from tests.dashboard.steps import confirm, expect_state, press, region, rows, send
from tests.maintenance.test_alerts import check as check_alerts
from tests.support.simulation import SimulatedWorker, submit

PRIMES = {"type": "cpu.primes", "payload": {"n": 5}}


def expect_refusal(page, verb, words):
    dialog = page.get_by_role("dialog")
    press(dialog, verb)
    expect(dialog.get_by_role("alert")).to_contain_text(words)


def lose_next_answer(page, path):
    def drop(route):
        if route.request.method != "POST":
            route.fallback()
            return
        route.fetch()
        route.abort()
        page.unroute(path)

    page.route(path, drop)


def test_an_edit_never_overwrites_a_newer_change_and_a_deleted_task_has_no_buttons(
    page, store, worker
):
    task_id = submit(store, payload={"by": "nobody"})
    worker.drain("permanent")
    page.goto(f"/ui/tasks/{task_id}")
    press(page, "Edit and retry")
    page.get_by_label("Payload as JSON").fill('{"by": "me"}')
    send(page, "POST", f"/dlq/{task_id}/retry", {"payload": {"by": "them"}})
    expect_state(page, "Pending")
    worker.drain("permanent")
    expect_state(page, "Failed")
    expect_refusal(page, "Retry with this payload", "has changed since it was shown")
    assert store.run(tasks.get(task_id)).payload == {"by": "them"}
    press(page, "Back")

    send(page, "DELETE", f"/tasks/{task_id}")
    expect(page.get_by_text("Not found")).to_be_visible()
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)

    send(page, "PUT", "/schedules/often", {"every": 60, "task": PRIMES})
    page.get_by_role("link", name="Schedules").click()
    press(page, "Edit often")
    send(page, "PUT", "/schedules/often", {"every": 120, "task": PRIMES})
    expect(rows(page)).to_contain_text("Every 2m")
    expect_refusal(page, "Save", "has changed since it was shown")
    press(page, "Back")

    press(page, "New schedule")
    for label, text in {"Name": "often", "Task": "cpu.primes", "Cron": "@daily", "n": "1"}.items():
        page.get_by_label(label, exact=True).fill(text)
    expect_refusal(page, "Save", "often already exists")
    assert send(page, "GET", "/schedules/often")["every"] == 120


def test_a_limit_or_alert_changes_only_what_was_asked_and_must_do_something(page, store, worker):
    SimulatedWorker(store, [CatalogEntry(name="pay"), CatalogEntry(name="refund", limit="vendor")])
    store.run(limits.declare({"pay": Limit(concurrency=1, per_key=True)}))
    page.goto("/ui/limits")
    press(page, "New limit")
    page.get_by_label("Rate").fill("10/s")
    for name, words in {
        "pay": "pay already exists",
        "refund": "counts against the limit vendor",
        "vender": "did you mean vendor?",
    }.items():
        page.get_by_label("Name").fill(name)
        expect_refusal(page, "Save", words)
    press(page, "Back")

    press(page, "Edit pay")
    page.get_by_label("Rate").fill("10/s")
    confirm(page, "Save")
    store.run(limits.declare({"pay": Limit(concurrency=2, per_key=True)}))
    expect(rows(page)).to_contain_text("2 at once, a rate of 10/s, for each key")

    send(page, "PUT", "/alerts/backlog", {"metric": "dlq_size", "threshold": 0})
    submit(store)
    worker.drain("permanent")
    check_alerts(store, "backlog")
    page.get_by_role("link", name="Alerts").click()
    press(page, "New alert")
    page.get_by_label("Name").fill("backlog")
    page.get_by_label("Fire above").fill("60")
    expect_refusal(page, "Save", "backlog already exists")
    assert send(page, "GET", "/alerts/backlog")["metric"] == "dlq_size"
    press(page, "Back")

    expect(rows(page).first).to_contain_text("Firing")
    press(page, "Edit backlog")
    page.get_by_label("Watch").select_option("failure_rate")
    page.get_by_label("Fire above").fill("60")
    confirm(page, "Save")
    expect(region(page, "Recent events")).to_contain_text(re.compile("Resolved.*Firing"))


def test_a_double_click_or_a_resend_acts_once(page, store):
    def queued():
        return store.run(metrics.overview()).tasks.pending

    page.goto("/ui/submit")
    page.get_by_label("What should run?").fill("Calculate the first 100 prime numbers")
    press(page, "Preview")
    page.get_by_role("button", name="Queue this task").dblclick()
    expect_state(page, "Pending")
    assert queued() == 1

    page.get_by_role("link", name="Submit a task").click()
    page.get_by_label("Task", exact=True).select_option("cpu.primes")
    page.get_by_label("n", exact=True).fill("7")
    lose_next_answer(page, "/tasks")
    press(page, "Submit")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.reload()
    page.get_by_label("Task", exact=True).select_option("cpu.primes")
    page.get_by_label("n", exact=True).fill("7")
    page.get_by_role("button", name="Submit", exact=True).dblclick()
    expect(page.get_by_text("The first try had gone through.")).to_be_visible()
    assert queued() == 2

    page.get_by_role("link", name="API keys").click()
    press(page, "New key")
    page.get_by_label("Name").fill("ci")
    lose_next_answer(page, "/keys")
    expect_refusal(page, "Create", "does not answer")
    page.get_by_role("button", name="Create").dblclick()
    as_new = {"Authorization": f"Bearer {page.get_by_label('New key').inner_text()}"}
    assert send(page, "GET", "/session", headers=as_new)["name"] == "ci"
    assert len(send(page, "GET", "/keys")["items"]) == 1


def test_a_tab_keeps_to_its_tenant_when_another_switches(page, store):
    page.goto("/ui/submit?type=cpu.primes")
    page.get_by_label("n", exact=True).fill("7")
    # What another tab's switch does: tabs share their cookies.
    send(page, "POST", "/session", {"tenant": "acme"})

    with page.expect_response(lambda answer: "/stream" in answer.url) as stream:
        press(page, "Submit")
    assert stream.value.ok
    expect(page.get_by_role("complementary")).to_contain_text("Tenant default")
    assert store.run(tasks.get(page.url.rpartition("/")[2])).payload == {"n": 7}
    assert send(page, "GET", "/tasks")["items"] == []
