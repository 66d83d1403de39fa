import asyncio

import pytest
from fastapi import WebSocketDisconnect

from taskflow.api import feed
from tests.api.fixtures import submit
from tests.support.simulation import submit_many

STREAM = "taskflow:{default}:events"


def receive(socket, count):
    return [socket.receive_json() for _ in range(count)]


def test_a_client_hears_each_step_of_a_task(api, worker):
    submit(api, "earlier", queue="unserved", delay=3600)
    with api.websocket_connect("/ws") as socket:
        task_id = submit(api)
        worker.drain()
        heard = receive(socket, 3)
    assert [event["status"] for event in heard] == ["pending", "running", "completed"]
    assert {(event["task_id"], event["name"]) for event in heard} == {(task_id, "job")}
    assert set(heard[0]) == {"id", "event", "task_id", "name", "status", "at"}


def test_a_client_can_follow_one_task(api):
    with api.websocket_connect("/ws?task_id=task_a") as socket:
        tasks = [{"type": "job", "task_id": each} for each in ("task_ab", "task_a", "task_b")]
        api.post("/tasks/batch?allow_unknown=true", json={"tasks": tasks})
        api.post("/tasks/task_ab/cancel")
        api.post("/tasks/task_a/cancel")
        heard = [(event["task_id"], event["status"]) for event in receive(socket, 2)]
    assert heard == [("task_a", "pending"), ("task_a", "cancelled")]


def test_a_client_resumes_after_the_last_event_that_it_saw(api, store):
    with api.websocket_connect("/ws") as socket:
        task_ids = submit_many(store, 5)
        last_seen = receive(socket, 2)[-1]["id"]
    task_ids += [submit_many(store, 1)[0] for _ in range(250)]
    with api.websocket_connect(f"/ws?after={last_seen}") as socket:
        task_ids += submit_many(store, 3)
        assert [event["task_id"] for event in receive(socket, 256)] == task_ids[2:]
        marker = submit(api)
        assert socket.receive_json()["task_id"] == marker


def test_a_client_is_told_when_its_events_are_no_longer_kept(api, raw):
    with api.websocket_connect("/ws") as socket:
        submit(api)
        last_seen = socket.receive_json()["id"]
    submit(api)
    kept = submit(api)
    raw.xtrim(STREAM, maxlen=1, approximate=False)
    with api.websocket_connect(f"/ws?after={last_seen}") as socket:
        missed, event = receive(socket, 2)
    assert (missed, event["task_id"]) == ({"event": "missed"}, kept)


def test_a_client_is_told_when_the_server_itself_fell_behind(api, raw):
    submit(api)
    with api.websocket_connect("/ws") as socket:
        burst = raw.pipeline(transaction=True)
        for n in range(300):
            burst.xadd(
                STREAM, {"e": f"submitted pending job task_{n}"}, maxlen=250, approximate=False
            )
        burst.execute()
        missed, event = receive(socket, 2)
    assert (missed, event["task_id"]) == ({"event": "missed"}, "task_50")


def test_batches_carry_many_events_a_message(api, store):
    with api.websocket_connect("/ws?batch=true") as socket:
        task_ids, messages = submit_many(store, 500), []
        while sum(map(len, messages)) < 500:
            messages.append(socket.receive_json())
    assert [event["task_id"] for message in messages for event in message] == task_ids
    assert len(messages) <= 5


def test_a_bad_position_closes_the_socket_with_the_reason(api):
    with api.websocket_connect("/ws?after=x") as socket, pytest.raises(WebSocketDisconnect) as end:
        socket.receive_json()
    assert (end.value.code, end.value.reason) == (1008, "after: is not the id of an event")


def test_a_client_that_does_not_read_is_dropped_and_holds_up_nobody(api, store, monkeypatch):
    monkeypatch.setattr(feed, "MOST_BACKLOG_BYTES", 20_000)

    async def stalled_client():
        scope = {
            "type": "websocket",
            "path": "/ws",
            "query_string": b"",
            "headers": [(b"host", b"127.0.0.1")],
            "client": ("127.0.0.1", 50000),
        }
        incoming, sent = asyncio.Queue(), []
        incoming.put_nowait({"type": "websocket.connect"})

        async def send(message):
            sent.append(message)
            if message["type"] == "websocket.send":
                await asyncio.Event().wait()

        await api.app(scope, incoming.get, send)
        return sent[-1]

    stalled = api.portal.start_task_soon(stalled_client)
    with api.websocket_connect("/ws?batch=true") as healthy:
        for _ in range(200):
            task_ids = submit_many(store, 100)
            assert [event["task_id"] for event in healthy.receive_json()] == task_ids
            if stalled.done():
                break
    closing = stalled.result(timeout=30)
    assert (closing["code"], closing["reason"]) == (1013, "the client is too slow")
