"""Signing in, roles, keys and the audit log."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.steps import confirm, press, rows, send
from tests.support.simulation import submit

ADMIN_KEY = "an-admin-key-that-only-these-tests-use"
AS_ADMIN = {"Authorization": f"Bearer {ADMIN_KEY}"}


@pytest.fixture
def page(open_dashboard, monkeypatch):
    monkeypatch.setenv("TASKFLOW_AUTH", "keys")
    monkeypatch.setenv("TASKFLOW_ADMIN_KEY", ADMIN_KEY)
    return open_dashboard()


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Sign in")


def test_a_viewer_signs_in_to_the_page_asked_for_and_is_offered_no_action(page, store, worker):
    task_id = submit(store)
    worker.drain("permanent")
    made = send(page, "POST", "/keys", {"name": "support", "role": "viewer"}, headers=AS_ADMIN)

    page.goto(f"/ui/tasks/{task_id}")
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_be_visible()
    sign_in(page, made["key"])

    expect(page.get_by_text("Moved to the dead letters")).to_be_visible()
    expect(page.get_by_role("button", name="Live")).to_be_visible()
    for name in ("Retry", "Delete"):
        expect(page.get_by_role("button", name=name)).to_have_count(0)
    for name in ("Submit a task", "API keys", "Audit log"):
        expect(page.get_by_role("link", name=name)).to_have_count(0)
    readable = page.evaluate("JSON.stringify([location, document.cookie, localStorage])")
    assert made["key"] not in readable

    send(page, "DELETE", f"/keys/{made['id']}", headers=AS_ADMIN)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_admin_makes_and_revokes_a_key_and_the_audit_log_has_both(page):
    page.goto("/session")
    sign_in(page, ADMIN_KEY)
    page.get_by_role("link", name="API keys").click()
    press(page, "New key")
    page.get_by_label("Name").fill("checkout")
    page.get_by_label("Role").select_option("producer")
    confirm(page, "Create")
    as_new = {"Authorization": f"Bearer {page.get_by_label('New key').inner_text()}"}
    assert send(page, "GET", "/session", headers=as_new)["role"] == "producer"

    press(page, "Revoke")
    confirm(page, "Revoke the key")
    assert page.request.get("/session", headers=as_new).status == 401

    page.get_by_role("link", name="Audit log").click()
    page.get_by_label("Any outcome").select_option("done")
    expect(rows(page)).to_contain_text(["Revoke key", "Create key"])
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_switching_tenant_shows_only_its_tasks(page, store):
    submit(store, "ours")
    theirs = AS_ADMIN | {"X-Taskflow-Tenant": "acme"}
    send(page, "POST", "/tasks?allow_unknown=true", {"type": "theirs"}, headers=theirs)
    page.goto("/ui/tasks")
    sign_in(page, ADMIN_KEY)
    expect(rows(page)).to_contain_text(["ours"])

    press(page, "Switch tenant")
    page.get_by_role("dialog").get_by_label("Tenant").fill("acme")
    press(page, "Switch")
    expect(page.get_by_role("complementary")).to_contain_text("Tenant acme")
    page.get_by_role("link", name="Tasks").first.click()
    expect(rows(page)).to_contain_text(["theirs"])
    expect(rows(page)).to_have_count(1)
