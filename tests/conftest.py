import gc
import os
import signal
import sys

import pytest

from taskflow import Taskflow
from taskflow.core.settings import Settings
from taskflow.store import Store, maintenance
from taskflow.store.checks import integrity
from tests.support.servers import RedisServer
from tests.support.simulation import SimulatedWorker
from tests.support.stack import Stack

pytest_plugins = [
    "tests.api.fixtures",
    "tests.support.durable",
    "tests.support.history",
    "tests.support.receiver",
    "tests.support.shell",
]

_SETTING_PREFIXES = ("TASKFLOW_", "REDIS_", "WORKER_", "OPENAI_", "OTEL_")
_SHARING = ("dashboard", "interop")
# Folders whose files are long, so that a run which left one to the end would wait for it alone.
_SLOW = {name: n for n, name in enumerate((*_SHARING, "local", "migration", "workers"))}


def pytest_configure():
    # Nothing of the developer's own set-up may reach a test.
    for name in list(os.environ):
        if name.startswith(_SETTING_PREFIXES) and not name.startswith("TASKFLOW_TEST_"):
            del os.environ[name]
    # Hundreds of processes would otherwise each compile all that they import.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(20_000)


def pytest_collection_finish():
    # Or every full collection would walk all that the tests import.
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, tests that share slow servers stay in one process, and begin early."""
    for item in items:
        folder = item.path.parent.name
        group = folder if folder in _SHARING else f"{folder}/{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: _SLOW.get(item.path.parent.name, len(_SLOW)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Keeps the checkout's `.env` and local store out of reach."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(redis_server, monkeypatch, request):
    """An empty Redis, also named by `REDIS_URL`. Afterwards, indexes and tasks must agree."""
    redis_server.client.flushall()
    monkeypatch.setenv("REDIS_URL", redis_server.url)
    yield redis_server.url
    if request.node.get_closest_marker("damages_store"):
        return
    for key in redis_server.client.scan_iter("taskflow:{*}:created", count=100_000):
        store = Store(redis_server.url, key.decode().partition("{")[2].partition("}")[0], 60)
        faults = store.run(integrity.verify())
        store.close()
        assert faults == []


@pytest.fixture
def raw(redis_url, redis_server):
    """A plain redis-py client, for looking behind the store."""
    return redis_server.client


@pytest.fixture
def settings(redis_url, monkeypatch):
    # A busy test machine must not look like an outage.
    monkeypatch.setenv("TASKFLOW_STORE_TIMEOUT", "30")
    return Settings.load()


@pytest.fixture
def store(settings):
    store = Store.from_settings(settings)
    yield store
    store.close()


@pytest.fixture
def app(settings):
    app = Taskflow()
    yield app
    app.close()


class Clock:
    def __init__(self, store):
        self._store = store

    def advance(self, seconds):
        self._store.run(maintenance.advance_clock(seconds))

    def now(self):
        return self._store.run(maintenance.ping())


@pytest.fixture
def clock(store):
    return Clock(store)


@pytest.fixture
def worker(store):
    return SimulatedWorker(store)


@pytest.fixture
def stack(settings, redis_url, tmp_path):
    stack = Stack(redis_url, tmp_path)
    yield stack
    stack.close()
