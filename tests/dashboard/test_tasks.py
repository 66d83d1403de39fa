"""Submitting, following and replaying tasks."""

import json
import re

from playwright.sync_api import expect

from taskflow.core.tasks.failures import Failure
from taskflow.core.tasks.models import LogLine, Progress
from taskflow.store import tasks
from taskflow.store.execution import claims
from taskflow.store.monitoring import metrics
from taskflow.store.tasks import streams
from tests.dashboard.steps import confirm, expect_state, press, region, rows, send
from tests.support.simulation import submit, submit_many

FIBONACCI_100 = "354224848179261915075"
BIG = 2**63 - 1
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_a_submitted_task_is_seen_to_finish_without_a_reload(page, stack):
    loads = []
    page.on("load", lambda _: loads.append(page.url))
    page.goto("/")
    page.get_by_role("link", name="Submit a task").click()
    page.get_by_label("Task", exact=True).select_option("cpu.fibonacci")
    page.get_by_label("n", exact=True).fill("-1")
    press(page, "Submit")
    expect(page.get_by_role("alert")).to_contain_text("less than the minimum")

    page.get_by_label("n", exact=True).fill("100")
    press(page, "Submit")
    expect(page.get_by_text("None takes from the queue cpu")).to_be_visible()
    stack.worker(wait=False)

    expect_state(page, "Completed")
    expect(region(page, "Result")).to_contain_text(FIBONACCI_100)
    assert len(loads) == 1


def test_a_prompt_is_previewed_before_anything_is_queued(page, store):
    page.goto("/ui/submit")
    page.get_by_label("What should run?").fill("Urgently calculate the first 100 prime numbers")
    press(page, "Preview")
    expect(region(page, "Preview")).to_contain_text("cpu.primes")
    assert store.run(metrics.overview()).totals.submitted == 0

    press(page, "Edit in the form")
    expect(page.get_by_label("n", exact=True)).to_have_value("100")
    press(page, "Queue this task")
    expect_state(page, "Pending")
    task = store.run(tasks.get(page.url.rpartition("/")[2]))
    assert (task.name, task.payload["n"], task.priority) == ("cpu.primes", 100, "high")


def test_a_failure_group_is_replayed_and_the_others_stay(page, store, worker):
    refused = submit_many(store, 3, "email")
    worker.drain("permanent", Failure("ConnectionRefusedError", "[Errno 111] Connection refused"))
    submit(store, "resize")
    worker.drain("permanent")

    page.goto("/ui/dead")
    page.get_by_role("link", name="email").click()
    expect(region(page, "Insights")).to_contain_text(re.compile("By rules.*Network"))
    press(page, "Replay the group")
    confirm(page, "Replay 3 tasks")

    expect(page.locator("main").get_by_role("listitem")).to_contain_text(["resize"])
    expect(page.get_by_role("link", name="email")).to_be_hidden()
    assert sorted(worker.drain()) == sorted(refused)


def test_an_edited_payload_is_retried_to_its_last_digit(page, store, worker):
    task_id = submit(store, payload={"id": BIG, "ratio": 1.0, "path": "typo"})
    worker.drain("permanent")

    page.goto(f"/ui/tasks/{task_id}")
    expect(region(page, "Timeline")).to_contain_text("Traceback: it broke")
    press(page, "Edit and retry")
    editor = page.get_by_role("dialog").get_by_label("Payload")
    mended = editor.input_value().replace("typo", "right")
    editor.fill(mended[:-1])
    press(page, "Retry with this payload")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    editor.fill(mended)
    confirm(page, "Retry with this payload")

    stored = json.dumps(store.run(tasks.get(task_id)).payload)
    assert stored == f'{{"id": {BIG}, "ratio": 1.0, "path": "right"}}'


def test_text_from_tasks_stays_text(page, store, worker):
    task_id = submit(store, payload={MARKUP: MARKUP}, meta={"user": MARKUP})
    worker.drain("permanent", Failure("ValueError", MARKUP, MARKUP))

    for path in ("/", "/ui/tasks", "/ui/dead", f"/ui/tasks/{task_id}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<b>bold</b>")
        expect(page.locator("main img, main b")).to_have_count(0)
    region(page, "Details").get_by_role("link", name=MARKUP).click()
    expect(rows(page)).to_have_count(1)


def test_rows_hold_still_while_some_are_selected_for_a_bulk_action(page, store):
    chosen = submit_many(store, 2, "old")
    page.goto("/ui/tasks")
    page.get_by_label("Select all on this page").check()

    spared = submit(store, "new")
    expect(page.get_by_role("link", name="Pending 3")).to_be_visible()
    assert rows(page).count() == 2
    press(page, "Cancel 2")
    confirm(page, "Cancel 2 tasks")

    expect(rows(page)).to_contain_text(["Pending", "Cancelled", "Cancelled"])
    states = [send(page, "GET", f"/tasks/{each}")["status"] for each in (*chosen, spared)]
    assert states == ["cancelled", "cancelled", "pending"]


def test_progress_and_logs_arrive_while_a_task_runs(page, store, worker, clock):
    task_id = submit(store)
    claim = worker.claim_one()
    with page.expect_websocket() as opened:
        page.goto(f"/ui/tasks/{task_id}")
    expect(page.get_by_role("button", name="Live")).to_be_visible()
    expect(region(page, "Logs")).to_contain_text("Nothing logged")

    line = LogLine(at=clock.now(), attempt=1, level="INFO", logger="job", message="Read page 1")
    with opened.value.expect_event("framereceived", lambda frame: task_id in frame):
        store.run(claims.annotate(claim, [line]))
        store.run(streams.append(claim, 1, [], Progress(fraction=0.5, note="Half way")))
    expect(page.locator("main")).to_contain_text(re.compile("Half way.*50%"))
    expect(region(page, "Logs")).to_contain_text("Read page 1")


def test_without_its_socket_the_page_says_so_and_polls(page, store):
    page.route_web_socket(re.compile("/ws"), lambda socket: socket.close())
    page.goto("/ui/tasks")
    expect(page.get_by_role("button", name="Polling")).to_be_visible()
    expect(page.get_by_text("No tasks yet")).to_be_visible()

    submit(store)
    expect(rows(page)).to_have_count(1)


def test_an_outage_is_shown_over_the_last_data_and_clears_by_itself(page, store):
    submit(store)
    page.goto("/ui/tasks")
    expect(rows(page)).to_have_count(1)

    page.route("**/*", lambda request: request.abort())
    submit(store)
    expect(page.get_by_role("alert")).to_contain_text("The API does not answer")
    assert rows(page).count() >= 1
    page.unroute("**/*")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(rows(page)).to_have_count(2)


def test_the_keyboard_reaches_a_task(page, store):
    task_id = submit(store)
    page.goto("/ui/workers")
    expect(page.get_by_text("No worker is running")).to_be_visible()

    page.keyboard.type("gt")
    expect(rows(page)).to_have_count(1)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(task_id))
    page.keyboard.type("/no such text\n")
    expect(page.get_by_text("No tasks match")).to_be_visible()


def test_no_page_shows_a_secret(page, store, worker):
    task_id = submit(store, payload={"user": "grace", "password": "hunter2-hunter2"})
    worker.drain("permanent")
    group = store.run(tasks.get(task_id)).group

    for path in (f"/ui/dead/{group}", f"/ui/tasks/{task_id}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("grace")
        expect(page.locator("main")).not_to_contain_text("hunter2")
