"""The API, running inside the test's process."""

from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from taskflow.api.app import create_app


@contextmanager
def serving(settings):
    """A client of a started app, which takes it for a direct caller on loopback."""
    app = create_app(settings)
    with TestClient(app, base_url="http://127.0.0.1", client=("127.0.0.1", 50000)) as client:
        yield client


@pytest.fixture
def api(settings):
    with serving(settings) as client:
        yield client
