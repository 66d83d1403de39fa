"""A real Chromium, on the built dashboard, against a real API and store."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from taskflow.api.http.pages import BUILT
from tests.api.fixtures import running_api

PATIENCE_MS = 45_000
# The lightest first.
_BROWSERS = ("chromium-headless-shell", "chromium", "google-chrome")
# Each window would start processes for its toolbar. This takes the place of Playwright's own list,
# so it also has those of its entries that keep the browser off the network.
_UNUSED_FEATURES = """
    InitialWebUI PreloadTopChromeWebUI SpareRendererForSitePerProcess WebUIOmniboxAimPopup
    WebUIOmniboxFullPopup WebUIOmniboxPopup WebUIReloadButton
    AimEnabled HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
    NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch Translate
"""


# Playwright keeps an event loop running on this thread, which other folders' tests must not meet.
@pytest.fixture(scope="package")
def browser():
    if not (BUILT / "index.html").exists():
        if shutil.which("npm"):
            pytest.fail("build the dashboard first: cd frontend && npm ci && npm run build")
        pytest.skip("building the dashboard needs Node.js")
    names = (os.environ.get("TASKFLOW_TEST_BROWSER"), *_BROWSERS)
    program = next((path for name in names if name and (path := shutil.which(name))), None)
    if not program:
        pytest.skip("install chromium, or name a browser in TASKFLOW_TEST_BROWSER")
    expect.set_options(timeout=PATIENCE_MS)
    flags = ["--disable-gpu", f"--disable-features={','.join(_UNUSED_FEATURES.split())}"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


@pytest.fixture
def open_dashboard(browser, settings):
    """Starts an API with the settings of the moment, and gives a blank page that is based on it.

    Any uncaught error, breach of the content security policy or request to another host fails
    the test.
    """
    faults = []

    def note_console(message):
        # The browser logs refusals and outages itself, though the page deals with them.
        is_network = message.text.startswith(
            ("Failed to load resource", "WebSocket connection to", "TypeError: Failed to fetch dyn")
        )
        if message.type == "error" and not is_network:
            faults.append(message.text)

    def open_page(url=None):
        url = url or cleanup.enter_context(running_api())
        context = cleanup.enter_context(browser.new_context(base_url=url, reduced_motion="reduce"))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_console)
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        return page

    with ExitStack() as cleanup:
        yield open_page
    assert faults == []


@pytest.fixture
def page(open_dashboard):
    return open_dashboard()
