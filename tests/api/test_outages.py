import signal

import pytest
from fastapi import WebSocketDisconnect

from taskflow.core.settings import Settings
from tests.api.fixtures import serving, start_together, submit
from tests.support.servers import RedisServer
from tests.support.waiting import until

SUBMISSION = ("POST", "/tasks?allow_unknown=true", {"type": "job"})


@pytest.fixture
def server(tmp_path, monkeypatch):
    with RedisServer(tmp_path / "redis", maxmemory_policy="noeviction") as server:
        monkeypatch.setenv("REDIS_URL", server.url)
        yield server


@pytest.fixture
def store_timeout():
    return 30


@pytest.fixture
def api(server, store_timeout, monkeypatch):
    monkeypatch.setenv("TASKFLOW_STORE_TIMEOUT", str(store_timeout))
    with serving(Settings.load()) as client:
        yield client


def assert_unavailable(response):
    assert response.status_code == 503
    assert int(response.headers["Retry-After"]) > 0
    assert "Redis at" in response.json()["detail"]


def test_everything_is_503_without_the_store_and_recovers_unaided(api, server):
    waiting = start_together(api, [("GET", f"/tasks/{submit(api)}/result?wait=60", None)])
    with api.websocket_connect("/ws") as socket:
        server.kill()
        with pytest.raises(WebSocketDisconnect) as end:
            socket.receive_json()
    assert end.value.code == 1013
    reads = [("GET", path, None) for path in ("/tasks", "/metrics", "/catalog", "/health")]
    for response in waiting.result(30) + start_together(api, [SUBMISSION, *reads]).result():
        assert_unavailable(response)
    assert api.get("/health/live").status_code == 200

    server.start()
    with api.websocket_connect("/ws") as socket:
        task_id = submit(api)
        assert socket.receive_json()["task_id"] == task_id


@pytest.mark.parametrize("store_timeout", [4])
def test_submissions_behind_a_silent_store_share_one_verdict(api, server):
    submit(api)
    connections = server.client.info("stats")["total_connections_received"]
    server.process.send_signal(signal.SIGSTOP)
    try:
        large = ("POST", SUBMISSION[1], {"type": "job", "payload": {"x": "x" * 1_000_000}})
        responses = start_together(api, [large] * 12).result()
    finally:
        server.process.send_signal(signal.SIGCONT)
    for response in responses:
        assert_unavailable(response)
    # Six calls' worth were waiting. Tried in turn, each would have opened two connections.
    assert server.client.info("stats")["total_connections_received"] - connections <= 4


def test_a_full_store_refuses_submissions_and_still_answers_operators(api, server):
    task_id = submit(api)
    server.client.config_set("maxmemory", 1)
    response = api.post(SUBMISSION[1], json=SUBMISSION[2])
    assert_unavailable(response)
    assert "is full" in response.json()["detail"]
    assert api.get("/tasks").status_code == 200
    assert api.delete(f"/tasks/{task_id}").status_code == 200


def test_start_up_warns_of_a_store_that_could_lose_tasks(server, caplog):
    server.client.config_set("maxmemory-policy", "allkeys-lru")
    with serving(Settings.load()):
        until(lambda: "allkeys-lru" in caplog.text, "the warning")
