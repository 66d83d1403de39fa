"""Finding tasks, and acting on just those that were shown."""

import re

from playwright.sync_api import expect

from taskflow.core.tasks.filters import Filter
from taskflow.store import tasks
from taskflow.store.search import operations
from taskflow.store.tasks import dlq, listing
from tests.dashboard.steps import confirm, go_to, press, region, rows
from tests.support.simulation import submit, submit_many
from tests.support.waiting import until


def count(store, **conditions):
    return store.run(listing.count(Filter(**conditions)))


def test_a_customers_failures_are_found_paged_and_all_retried(page, store, worker):
    retried = submit_many(store, 60, "bill", meta={"customer": "Acme Ltd", "plan": "pro"})
    submit(store, "bill", meta={"customer": "zenith"})
    worker.drain("permanent")
    submit(store, "bill", meta={"customer": "Acme Ltd"})

    page.goto("/ui/tasks")
    expect(rows(page)).to_have_count(50)
    box = page.get_by_role("searchbox")
    box.fill("sta")
    box.press("Tab")
    box.press_sequentially("f")
    box.press("ArrowDown")
    box.press("Enter")
    box.press_sequentially("meta.c")
    page.get_by_role("option", name="meta.customer:").click()
    page.get_by_role("option", name="Acme").click()
    box.press_sequentially("meta.plan:pro")
    page.get_by_label("Any priority").select_option("medium")
    expect(box).to_have_value('status:failed meta.customer:"Acme Ltd" meta.plan:pro')
    box.press("Enter")
    expect(page.get_by_role("link", name="Failed 60")).to_have_attribute("aria-current", "page")

    press(page, "Older")
    expect(page).to_have_url(re.compile(r"meta=customer%3AAcme\+Ltd&meta=plan%3Apro&cursor=\d+$"))
    page.reload()
    expect(page.get_by_text("10 of 60 tasks")).to_be_visible()
    page.get_by_label("Select all on this page").check()
    press(page, "Select all 60 that match")
    press(page, "Retry all")
    confirm(page, "Retry 60 tasks")
    expect(page.get_by_text("Retried 60 tasks.")).to_be_visible()
    assert count(store, status="failed") == 1

    go_to(page, f"/ui/tasks/{retried[7]}")
    page.get_by_role("link", name="Who changed it").click()
    expect(rows(page)).to_contain_text(["Retry by filter"])
    rows(page).get_by_role("link", name="op_").click()
    expect(rows(page)).to_contain_text(["60 done", "Acme Ltd"])

    go_to(page, "/ui/audit")
    expect(page.get_by_role("heading", name="Audit")).to_be_visible()
    page.get_by_role("searchbox").first.fill("half typed")
    page.locator("main select").last.select_option(index=1)
    expect(page).to_have_url(re.compile(r"audit\?"))
    expect(page.get_by_role("searchbox").first).to_have_value("half typed")


def test_a_page_that_empties_turns_back_unless_the_user_is_leaving(page, store):
    oldest, older, *newer = submit_many(store, 102)
    page.goto("/ui/tasks")
    for last in (newer[0], oldest):
        press(page, "Older")
        page.mouse.move(0, 0)  # Rows that are pointed at are held still.
        expect(rows(page).last).to_contain_text(last[-8:])
    for task_id in (oldest, older):
        store.run(tasks.delete(task_id))
    expect(rows(page).last).to_contain_text(newer[0][-8:])

    # A link changes the address at once, and the page only when the next one is drawn.
    page.evaluate("history.pushState(null, '', '/ui/queues')")
    for task_id in newer[:50]:
        store.run(tasks.delete(task_id))
    expect(rows(page)).to_have_count(0)
    page.evaluate("dispatchEvent(new PopStateEvent('popstate'))")
    expect(page.get_by_role("heading", name="Queues")).to_be_visible()


def test_a_search_for_text_goes_on_by_itself_with_progress(page, store):
    submit(store, "wanted", {"customer": "needle"})
    submit_many(store, 1100)
    waiting = []

    def shorten(route):
        """And keep the second stretch waiting."""
        url = route.request.url.replace("scan=20000", "scan=1000")
        if "cursor=" in url and not waiting:
            waiting.append(route)
        else:
            route.continue_(url=url)

    page.route(re.compile(r"/tasks\?.*scan="), shorten)
    page.goto("/ui/tasks?status=pending")
    page.get_by_role("searchbox").fill('"customer": "needle"')
    page.keyboard.press("Enter")
    expect(page.get_by_text("looked at 1,000 of 1,101 tasks, and found none")).to_be_visible()
    until(lambda: page.title() and waiting, "the next stretch to be asked for")
    waiting[0].continue_()
    expect(rows(page)).to_contain_text(["wanted"])


def test_only_the_dead_letters_that_were_shown_are_discarded_and_a_refusal_has_its_reason(
    page, store, worker
):
    submit(store, "held", unique_key="u")
    submit_many(store, 3)
    worker.drain("permanent")
    page.goto("/ui/dead")
    group = page.locator("main").get_by_role("listitem").filter(has_text="job")
    expect(group).to_contain_text("3")
    page.get_by_role("button", name="Live").click()
    submit_many(store, 40)
    worker.drain("permanent")
    press(group, "Discard")
    confirm(page, "Discard 3 tasks")
    expect(page.get_by_text("Discarded 3 tasks.")).to_be_visible()
    assert count(store, status="failed", name="job") == 40

    submit(store, "held", unique_key="u")
    press(page.get_by_role("listitem").filter(has_text="held"), "Replay")
    confirm(page, "Replay 1 task")
    expect(page.get_by_text("1 left alone: another task now holds its unique_key")).to_be_visible()


def test_a_held_row_tells_the_truth_and_a_tick_is_for_the_status_that_it_had(
    page, store, worker, clock
):
    submit_many(store, 2)
    worker.drain("permanent")
    page.goto("/ui/tasks?status=failed")
    page.get_by_label("Select all on this page").check()
    store.run(dlq.retry_all())
    press(page, "Delete 2")
    confirm(page, "Delete 2 tasks")
    expect(page.get_by_text(re.compile("2 tasks refused: .* it was failed when"))).to_be_visible()

    claim = worker.claim_one()
    go_to(page, "/ui/tasks?status=running")
    expect(rows(page)).to_contain_text(["Running"])
    rows(page).first.hover()
    expect(page.get_by_text("held still")).to_be_visible()
    worker.complete(claim)
    expect(rows(page)).to_contain_text(["Completed"])
    run_time, age = rows(page).get_by_role("cell").nth(5), rows(page).get_by_role("cell").nth(6)
    ran = run_time.inner_text()
    clock.advance(7200)
    submit(store)  # The page hears of it, and reads the store's clock.
    expect(age).to_contain_text("2h")
    assert re.fullmatch(r"[\d.]+m?s", ran) and run_time.inner_text() == ran


def test_anyones_operation_shows_its_progress_and_can_be_stopped(page, store):
    submit_many(store, 250, queue="junk")
    held = store.run(operations.hold("cancel", Filter(queue="junk")))
    store.run(operations.start(held.operation_id))
    store.run(operations.step())

    page.goto("/ui/queues")
    expect(region(page, "Operation")).to_contain_text("Cancelling: 200 of 250 tasks")
    press(page, "Stop")
    expect(region(page, "Operation")).to_be_hidden()
    press(page, "Purge junk")
    confirm(page, "Purge 50 tasks")
    expect(page.get_by_text("Purged 50 tasks.")).to_be_visible()
    assert (count(store, status="pending"), count(store)) == (0, 200)
