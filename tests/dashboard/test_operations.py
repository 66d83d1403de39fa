"""Queues, limits, schedules, alerts and workflows."""

import re

from playwright.sync_api import expect

from taskflow.core.tasks.catalog import CatalogEntry
from taskflow.store import tasks
from taskflow.store.monitoring import metrics
from tests.dashboard.steps import confirm, expect_state, press, region, rows, send
from tests.support.simulation import SimulatedWorker, submit, submit_many


def test_a_queue_is_paused_and_resumed(page, store, worker):
    task_id = submit(store, queue="mail")
    page.goto("/ui/queues")
    mail = rows(page).filter(has_text="mail")

    press(mail, "Pause")
    confirm(page, "Pause the queue")
    expect(mail).to_contain_text("Paused")
    assert worker.claim() == []

    press(mail, "Resume")
    expect(mail).not_to_contain_text("Paused")
    assert worker.claim_one().id == task_id


def test_a_limit_is_set_and_removed(page, store):
    sharing = [CatalogEntry(name=name, limit="vendor") for name in ("pay", "refund")]
    worker = SimulatedWorker(store, sharing)
    page.goto("/ui/limits")
    press(page, "New limit")
    page.get_by_label("Name").fill("vendor")
    page.get_by_label("Concurrency").fill("1")
    confirm(page, "Save")
    for name in ("pay", "pay", "refund"):
        send(page, "POST", "/tasks", {"type": name})
    assert len(worker.claim(3)) == 1
    expect(rows(page)).to_contain_text("1 at once")
    send(page, "PUT", "/limits/other?allow_unknown=true", {"concurrency": 1})
    submit_many(store, 2, "other")
    rows(page).get_by_role("link", name="2", exact=True).click()
    expect(rows(page)).to_contain_text(["refund", "pay"])
    expect(rows(page)).to_have_count(2)
    page.go_back()

    press(page, "Remove vendor")
    confirm(page, "Remove")
    assert len(worker.drain()) == 2


def test_a_schedule_is_made_edited_run_and_paused(page, store):
    big = 2**64 + 1
    page.goto("/ui/schedules")
    press(page, "New schedule")
    form = page.get_by_role("dialog")
    form.get_by_label("Name").fill("nightly")
    form.get_by_label("Task", exact=True).fill("cpu.is_prime")
    form.get_by_label("Cron").fill("61 3 * * *")
    form.get_by_label("n", exact=True).fill(str(big))
    press(form, "Save")
    expect(form.get_by_role("alert")).to_contain_text("minute")
    form.get_by_label("Cron").fill("0 3 * * *")
    confirm(page, "Save")

    press(page, "Edit nightly")
    form.get_by_label("Repeats").select_option("every")
    form.get_by_label("Every").fill("3600")
    confirm(page, "Save")
    expect(rows(page)).to_contain_text("Every 1h")
    press(page, "Run nightly now")
    confirm(page, "Run now")
    press(page, "Pause nightly")
    expect(page.get_by_role("button", name="Resume nightly")).to_be_visible()

    schedule = send(page, "GET", "/schedules/nightly")
    assert schedule["paused"]
    assert store.run(tasks.get(schedule["last_task_id"])).payload == {"n": big}


def open_workflow(page, parents):
    """`parents` has the labels that each label depends on. A label starts with its task's name."""
    graph = {
        label: {"type": label.partition("-")[0], "depends_on": after}
        for label, after in parents.items()
    }
    made = send(page, "POST", "/workflows?allow_unknown=true", {"tasks": graph})
    page.goto(f"/ui/workflows/{made['workflow_id']}")


def test_the_graph_follows_a_workflow_through_a_failure_and_a_retry(page, worker):
    open_workflow(page, {"fetch": [], "report": ["fetch"]})
    boxes = region(page, "Graph").get_by_role("link")
    expect(boxes).to_contain_text(["Ready to run", "Awaits other tasks"])

    worker.drain("permanent")
    expect(boxes).to_contain_text(["Failed", "Awaits other tasks"])
    press(page, "Retry failed tasks")
    confirm(page, "Retry 1 task")
    worker.drain()
    expect(boxes).to_contain_text(["Completed", "Completed"])
    expect_state(page, "Completed")


def test_a_fan_out_of_ten_thousand_is_one_box_that_lists_its_tasks(page, store):
    parts = {f"part-{n}": ["split"] for n in range(9998)}
    open_workflow(page, {"split": [], **parts, "join": list(parts)})
    assert store.run(metrics.overview()).tasks.pending == 10_000

    region(page, "Graph").get_by_role("button", name=re.compile("part.*9,998")).click()
    expect(page.get_by_text("1 to 50 of 9,998 tasks")).to_be_visible()
    page.get_by_role("searchbox").fill("part-9997")
    page.keyboard.press("Enter")
    expect(rows(page)).to_have_count(1)


def test_a_long_chain_draws_only_what_is_in_view(page):
    open_workflow(page, {f"step-{n}": [f"step-{n - 1}"] if n else [] for n in range(500)})
    graph = region(page, "Graph")
    expect(graph.get_by_role("link", name="step-0")).to_be_in_viewport()

    graph.evaluate("view => view.scrollTo(view.scrollWidth, 0)")
    expect(graph.get_by_role("link", name="step-499")).to_be_in_viewport()
    assert graph.get_by_role("link").count() < 20
