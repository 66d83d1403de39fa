import pytest

from taskflow.core.history import HistorySettings
from taskflow.scheduler.archive import Archiver
from taskflow.store import archive, upkeep
from tests.api.fixtures import serving
from tests.observe.receiver import receiving
from tests.support.postgres import PostgresServer


@pytest.fixture
def api(settings):
    with serving(settings) as client:
        yield client


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """An empty PostgreSQL, also named by `TASKFLOW_HISTORY_URL`."""
    postgres_server.start().sql("DROP SCHEMA IF EXISTS taskflow CASCADE")
    monkeypatch.setenv("TASKFLOW_HISTORY_URL", postgres_server.url)
    return postgres_server


@pytest.fixture
def archiver(postgres, store):
    """History is on, and retention would keep nothing."""
    store.run(archive.declare(postgres.url))
    store.run(archive.backfill())
    store.run(upkeep.set_retention(0, None))
    archiver = Archiver(HistorySettings.load())
    yield archiver
    archiver.close()
