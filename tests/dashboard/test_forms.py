"""Forms send what was typed, and show each fault at its field."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any

from playwright.sync_api import expect
from pydantic import BaseModel, Field

from taskflow import Taskflow
from taskflow.store import tasks
from tests.dashboard.steps import confirm, expect_state, press, region, rows, send
from tests.support.simulation import SimulatedWorker


class Line(BaseModel):
    price: Decimal
    count: int = Field(ge=1)


class Address(BaseModel):
    street: str = Field(min_length=3)
    country: str = Field("DE", pattern=r"^[A-Z]{2}$", examples=["FR"])


def invoice(
    total: Decimal,
    due: date,
    sent: datetime,
    note: str | None,
    lines: list[Line],
    grace: Annotated[timedelta, Field(description="After it is due.")] = timedelta(0),
    to: Address | None = None,
    extra: Any = None,
): ...


def field(page, label):
    return page.get_by_label(label, exact=True)


def expect_faults(page, faults):
    expect(page.locator("[aria-invalid=true]")).to_have_count(len(faults))
    for label, words in faults.items():
        expect(field(page, label)).to_have_accessible_description(re.compile(words))


def test_a_payload_arrives_as_it_was_typed_once_its_faults_are_mended(page, store):
    SimulatedWorker(store, [Taskflow().task(name="invoice")(invoice).definition.entry])
    zone = {"timezoneId": "Asia/Kolkata"}
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", zone)
    page.goto("/ui/submit?type=invoice")
    field(page, "total").fill("1,000")
    field(page, "sent").fill("2030-01-31T09:00")
    field(page, "Type of note").select_option(label="None")
    field(page, "Type of to").select_option(label="Address")
    field(page, "street").fill("A")
    field(page, "country").fill("France")
    press(page, "Add to lines")
    field(page, "price").fill("19.90")
    field(page, "count").fill("0")
    field(page, "grace").fill("soon")
    press(page, "Submit")
    expect_faults(page, {"total": "Give a number", "due": "fill", "grace": "not a duration"})
    expect(field(page, "total")).to_be_focused()
    expect(field(page, "due")).to_have_attribute("type", "date")

    field(page, "total").fill("12345678901234567.89")
    field(page, "due").fill("2030-02-28")
    field(page, "grace").fill("36h")
    page.get_by_text("Options", exact=True).click()
    field(page, "Queue").fill("a b")
    press(page, "Submit")
    faults = {"count": "minimum of 1", "street": "shorter than 3", "Queue": "letters, digits"}
    expect_faults(
        page, faults | {"country": 'not in the form that the task asks for, such as "FR"'}
    )

    field(page, "Queue").fill("")
    field(page, "street").fill("High Street")
    field(page, "country").fill("")
    press(page, "JSON")
    editor = field(page, "Payload as JSON")
    typed = editor.input_value().replace('"count": 0', '"count": 2')
    typed = re.sub(r'"(\d+\.\d+)"', r"\1", typed)
    editor.fill(typed.replace("{", '{"extra": [12345678901234567.89],', 1))
    press(page, "Submit")
    expect_faults(page, {"Payload as JSON": "would arrive as 12345678901234568"})
    editor.fill(typed)
    press(page, "Submit")
    expect_state(page, "Pending")
    assert store.run(tasks.get(page.url.rpartition("/")[2])).payload == {
        "total": "12345678901234567.89",
        "due": "2030-02-28",
        "sent": "2030-01-31T09:00:00+05:30",
        "note": None,
        "lines": [{"price": "19.90", "count": 2}],
        "grace": "PT129600S",
        "to": {"street": "High Street"},
    }


def test_a_preview_keeps_its_whole_delay_and_a_held_key_is_not_taken_for_a_new_task(page):
    held = {"type": "cpu.primes", "payload": {"n": 5}, "unique_key": "only"}
    task_id = send(page, "POST", "/tasks", held)["task_id"]
    page.goto("/ui/submit")
    field(page, "What should run?").fill("Calculate the first 100 prime numbers in 1490 minutes")
    press(page, "Preview")
    expect(region(page, "Preview")).to_contain_text("after 1d 50m")

    press(page, "Edit in the form")
    expect(field(page, "Delay")).to_have_value("1d 50m")
    field(page, "Unique key").fill("only")
    press(page, "Submit")
    expect(page.get_by_text("No new task was made.")).to_be_visible()
    expect(page.locator("main")).to_contain_text("keeps its own payload")
    page.get_by_role("link", name="Open that task").click()
    expect(page).to_have_url(re.compile(task_id))


def test_editors_speak_in_their_own_terms_and_show_when_a_schedule_runs(page):
    page.goto("/ui/alerts")
    press(page, "New alert")
    field(page, "Name").fill("a/b")
    field(page, "Watch").select_option("failure_rate")
    field(page, "Fire above").fill("150")
    field(page, "Window").fill("90")
    press(page, "Save")
    expect_faults(page, {"Fire above": "less than 100 percent", "Window": "whole minutes"})
    field(page, "Fire above").fill("7")
    field(page, "Window").fill("")
    press(page, "Save")
    expect_faults(page, {"Name": "must not contain /"})
    field(page, "Name").fill("failing")
    confirm(page, "Save")
    expect(rows(page)).to_contain_text("Failure rate above 7%")
    assert send(page, "GET", "/alerts/failing")["threshold"] == 0.07

    page.get_by_role("link", name="Schedules").click()
    press(page, "New schedule")
    field(page, "Name").fill("weekly")
    field(page, "Task").fill("cpu.primes")
    field(page, "n").fill("5")
    field(page, "Cron").fill("30 2 * * MON")
    field(page, "Time zone").fill("Asia/Tokyo")
    monday = re.compile(r"Mon.*02:30 (GMT\+9|JST)")
    expect(region(page, "Next runs").get_by_role("listitem")).to_have_text([monday] * 5)
    confirm(page, "Save")
    page.set_viewport_size({"width": 375, "height": 800})
    expect(rows(page).get_by_text(monday).filter(visible=True)).to_be_in_viewport(ratio=1)
