"""What the dashboard says is true, and leads to what it is about."""

import re
from contextlib import suppress
from datetime import timedelta

from playwright.sync_api import Error, expect

from taskflow.core.access.audit import Deed
from taskflow.core.monitoring.alerts import AlertRule
from taskflow.core.tasks.failures import Failure
from taskflow.store import tasks
from taskflow.store.access import audit
from taskflow.store.execution import queues
from taskflow.store.execution.claims import Report
from taskflow.store.monitoring import alerts
from taskflow.store.tasks import dlq
from tests.dashboard.steps import go_to, press, region, rows, send
from tests.support.simulation import SimulatedWorker, submit, submit_many
from tests.support.waiting import until


def follow(within, name):
    within.get_by_role("link", name=name).first.click()


def test_a_number_lists_just_what_it_counts(page, store, worker, clock):
    early = submit_many(store, 3, "mail")
    submit(store, "mail.digest")
    clock.advance(3600)
    broken, *others = worker.claim(4)
    worker.exchange([Report(claim, "completed", b"1", seconds=1.05) for claim in others])
    worker.fail(broken, ending="permanent", seconds=1.05)
    flaky = submit(store, "mail")
    worker.fail(worker.claim_one(), seconds=1.05)
    store.run(tasks.cancel(flaky))
    submit_many(store, 6, queue="busy")
    submit_many(store, 4, queue="busy", delay=600)
    store.run(queues.pause("held"))
    send(page, "PUT", "/limits/scarce?allow_unknown=true", {"concurrency": 1})
    submit_many(store, 26, "scarce", queue="held")  # The limit lets one by.
    SimulatedWorker(store, queues=["idle"])
    submit(store, queue="later", delay=600)

    def expect_listed(link, count):
        link.click()
        expect(page).to_have_url(re.compile("/ui/tasks"))
        expect(rows(page)).to_have_count(count)
        page.go_back()

    def read_median():
        """Each refresh draws the dots anew, so one may go while it is pointed at."""
        latency = region(page, "Latency")
        with suppress(Error):
            latency.locator(".recharts-line-dot").first.hover(force=True)
        return re.search(r"Median\s*(\d\S*s)", latency.inner_text())

    page.goto("/?type=mail")
    assert until(read_median, "the tooltip")[1] == "1.1s"
    expect_listed(page.get_by_role("link", name="Completed · mail 2"), 2)
    expect_listed(page.locator(".recharts-bar-rectangle path").first, 2)
    page.locator(".recharts-bar-rectangle path").nth(1).click()
    retries = page.get_by_role("dialog", name="1 attempt failed, to be retried")
    expect(retries.get_by_role("listitem")).to_have_text(["mail1"])
    press(retries, "Close")
    backlog = rows(region(page, "Pending tasks and oldest wait"))
    expect(backlog).to_contain_text(["busy", "held", "later"])
    expect(backlog).to_have_count(3)
    expect_listed(backlog.get_by_title("6 tasks ready").last, 6)
    expect_listed(backlog.get_by_title("25 tasks waiting"), 25)

    store.run(dlq.retry(early[0]))
    follow(page, "Success rate")
    expect(page.get_by_text("The overview counted 1 task")).to_be_visible()


def test_failures_lead_to_what_is_still_there(page, store, worker):
    many = submit_many(store, 20, "common")
    worker.drain("permanent")
    rare = [submit(store, f"rare{n}") for n in range(51)]
    worker.drain("permanent")
    page.goto("/")
    broke = region(page, "What broke")
    expect(broke.get_by_role("listitem").first).to_contain_text(re.compile("common.*20"))
    expect(broke).to_contain_text("46 more tasks")

    follow(broke, "common")
    example = page.get_by_role("link", name="Open this example")
    expect(example).to_have_attribute("href", f"/ui/tasks/{many[-1]}")
    store.run(tasks.delete(many[-1]))
    expect(example).to_have_attribute("href", f"/ui/tasks/{many[-2]}")

    for task_id in rare[10:]:
        store.run(tasks.delete(task_id))
    follow(page, "Dead letters")
    press(page, "More")
    expect(page.get_by_role("link", name="common")).to_be_visible()
    store.run(dlq.clear(store.run(tasks.get(many[0])).group))
    expect(page.get_by_role("link", name="rare")).to_have_count(10)

    go_to(page, f"/ui/tasks/{rare[0]}")
    expect(region(page, "Insights")).to_contain_text("What to do")
    store.run(dlq.retry(rare[0]))
    worker.drain()
    expect(region(page, "Insights")).to_contain_text("nothing needs fixing")
    expect(region(page, "Insights")).not_to_contain_text("What to do")


def test_a_workflow_leads_to_its_failed_task_and_the_audit_log_to_its_cancelled_ones(page, worker):
    graph = {f"part-{n}": {"type": "job"} for n in range(60)}
    made = send(page, "POST", "/workflows?allow_unknown=true", {"tasks": graph})
    *fine, broken = worker.claim(60)
    worker.fail(broken, ending="permanent")
    label = next(label for label, task_id in made["task_ids"].items() if task_id == broken.id)
    page.goto(f"/ui/workflows/{made['workflow_id']}")
    press(page, "1 task failed:")
    expect(rows(page)).to_contain_text([label])
    expect(rows(page)).to_have_count(1)
    follow(page.get_by_role("alert"), label)
    expect(page).to_have_url(re.compile(broken.id))

    send(page, "POST", f"/workflows/{made['workflow_id']}/cancel")
    go_to(page, f"/ui/audit?target={fine[0].id}")
    expect(rows(page)).to_contain_text(["Cancel workflow"])


def test_the_page_says_when_it_is_not_current_and_recovers(page, store, clock):
    rule = AlertRule.parse(
        {"metric": "dlq_size", "threshold": 9, "webhook_url": "http://127.0.0.1/unsent"}
    )
    store.run(alerts.put("dead", rule))
    store.run(alerts.send_test("dead"))
    send(
        page,
        "PUT",
        "/schedules/hourly",
        {"every": 3600, "task": {"type": "cpu.primes", "payload": {"n": 5}}},
    )
    died = SimulatedWorker(store)
    died.depart(outcome="lost", failure=Failure("WorkerLost", "its process was killed"))
    page.clock.install(time=clock.now() + timedelta(days=1))

    page.route("**/session", lambda route: route.abort())
    page.goto("/ui/alerts")
    expect(page.get_by_text("This could not be loaded")).to_be_visible()
    page.unroute("**/session")
    expect(region(page, "Recent events")).to_contain_text("Not delivered yet")
    expect(page.locator("main")).not_to_contain_text(re.compile("works|not being checked"))
    follow(page, "Schedules")
    expect(rows(page)).to_contain_text([re.compile(r"in \d+[mh]")])
    follow(page, "Workers")
    expect(region(page, "Died in the last day")).to_contain_text("Its process was killed")
    expect(page.get_by_role("button", name="Live")).to_be_visible()

    unanswered = []
    page.route("**/metrics", lambda route: unanswered.append(route))
    page.clock.run_for(10_000)
    expect(page.get_by_role("button", name="Offline")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("Not updating since")
    page.route("**/Charts-*", lambda route: route.abort(), times=1)
    follow(page, "Overview")
    expect(page.get_by_text("This page could not be shown")).to_be_visible()
    page.unroute("**/metrics")
    expect(region(page, "Throughput")).to_be_visible()
    expect(page.get_by_text("1 worker died in the last hour")).to_be_visible()
    expect(page.get_by_role("button", name="Live")).to_be_visible()


def test_keys_of_one_name_are_told_apart_and_none_is_out_of_reach(page, store):
    wanted = {"name": "deploy-bot-of-the-payments-platform-team", "role": "operator"}
    tenant = "a-tenant-whose-name-is-longer-than-most"
    keys = [send(page, "POST", "/keys", wanted) for _ in range(2)]
    send(page, "POST", "/keys", wanted | {"tenant": tenant})
    for queue, key in zip(("first", "second"), keys, strict=True):
        bearer = {"Authorization": f"Bearer {key['key']}"}
        send(page, "POST", f"/queues/{queue}/pause", headers=bearer)
    since = Deed(actor="local", action="resume_queue", outcome="done", status=200)
    store.run(audit.record([since] * 2100))
    send(page, "POST", "/session", {"key": keys[0]["key"]})

    page.goto("/ui/queues")
    press(page, "Sign out")
    expect(page.get_by_role("complementary")).to_contain_text("In local mode")
    go_to(page, f"/ui/audit?target={wanted['name']}")
    expect(rows(page)).to_contain_text(["Create key", "Create key"])
    go_to(page, f"/ui/audit?actor={wanted['name']}")
    follow(rows(page), keys[1]["id"][-8:])
    expect(rows(page)).to_contain_text(["second"])
    expect(rows(page)).to_have_count(1)
    page.get_by_label("Any action").select_option("revoke_key")
    expect(page.get_by_text("No entries")).to_be_visible()

    press(page, "Switch tenant")
    page.get_by_role("dialog").get_by_label("Tenant").fill(tenant)
    press(page, "Switch")
    expect(page.get_by_role("complementary")).to_contain_text(tenant)
    follow(page, "API keys")
    press(page, "This tenant")
    expect(rows(page)).to_have_count(1)
    press(page, "All tenants")
    expect(rows(page)).to_have_count(3)

    page.set_viewport_size({"width": 375, "height": 800})
    expect(rows(page).get_by_text(tenant)).to_be_visible()
    cut_off = "all => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.innerText)"
    assert rows(page).locator("div").evaluate_all(cut_off) == []


def test_the_overview_tells_of_a_full_store(page, raw):
    raw.config_set("maxmemory", 1)
    try:
        page.goto("/ui/")
        expect(page.get_by_text("is full")).to_be_visible()
    finally:
        raw.config_set("maxmemory", 0)
