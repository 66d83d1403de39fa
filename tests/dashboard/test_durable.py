"""A durable function's page."""

import re

from playwright.sync_api import expect

from taskflow.sdk.handler.context import RunningTask
from tests.dashboard.steps import confirm, expect_state, go_to, press, region, rows
from tests.support.durable import SECRET
from tests.support.simulation import submit


def send_approval(page, review, value):
    form = region(page, "Send approval")
    form.get_by_label("Value").fill(value)
    with page.expect_response("**/signals/approval"):
        press(form, "Send the signal")
    review.work()


def test_a_task_is_turned_down_retried_from_its_signal_and_approved(page, store, review):
    handle = review.start("<b>hello</b>")
    submit(store, delay=600)
    page.goto("/")
    expect(page.get_by_role("link", name="due later")).to_have_text("1 due later")
    go_to(page, f"/ui/tasks/{handle.id}")
    steps = region(page, "Steps").get_by_role("listitem")
    expect(steps).to_contain_text(["<b>hello</b>", "2 of 2 tasks ended", "times out in"])
    expect(region(page, "Output")).to_contain_text("<b>hello</b>")
    expect(page.locator("main")).not_to_contain_text(SECRET)
    expect(region(page, "Logs")).to_be_visible()
    expect(page.get_by_role("button", name="Reschedule")).to_be_hidden()

    page.get_by_role("link", name="See its children").click()
    expect(page).to_have_url(re.compile(f"parent={handle.id}$"))
    expect(rows(page)).to_have_count(2)
    rows(page).first.get_by_role("link").click()
    page.get_by_role("link", name="The task that called it").click()

    region(page, "Send approval").get_by_label("Value").fill("19.90")
    press(page, "Send the signal")
    expect(region(page, "Send approval")).to_contain_text("would arrive as 19.9")
    send_approval(page, review, '"perhaps"')
    expect(region(page, "Send approval")).to_contain_text("did not fit")
    send_approval(page, review, '{"ok": false}')
    expect_state(page, "Failed")

    press(steps.nth(2), "Retry from this step")
    confirm(page, "Retry from this step")
    review.work()
    send_approval(page, review, '{"ok": true}')
    expect_state(page, "Completed")
    expect(steps.nth(3)).to_contain_text("<B>HELLO</B>")
    expect(region(page, "Output")).to_contain_text("1 value")
    assert review.drafts == 1


def test_output_arrives_live_and_a_pause_loses_none(page, store, worker):
    submit(store)
    task = RunningTask(store, worker.claim_one())
    page.goto(f"/ui/tasks/{task.id}")
    expect_state(page, "Running")
    task.emit(10**30)
    output = region(page, "Output")
    expect(output).to_contain_text(str(10**30))

    page.keyboard.press("p")
    task.emit("Forty")
    task.emit("-two")
    page.keyboard.press("p")
    output.get_by_label("Join text").check()
    expect(output).to_contain_text("3 values")
    assert output.locator("pre").inner_text().splitlines() == [str(10**30), "Forty-two"]
