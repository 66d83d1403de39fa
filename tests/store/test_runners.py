"""Calls that meet a store which is down, paused, demoted or slow."""

import asyncio
import itertools

import pytest
from redis.connection import Connection
from redis.exceptions import BusyLoadingError

from taskflow.core.errors import StoreUnavailable
from taskflow.store import AsyncStore, Store, tasks
from taskflow.store.monitoring import metrics
from taskflow.store.tasks import submissions
from tests.support.proxy import Proxy
from tests.support.servers import RedisServer
from tests.support.simulation import new_task, submit, submit_many


def run_blocking(url, operation, timeout):
    store = Store(url, timeout=timeout)
    try:
        return store.run(operation)
    finally:
        store.close()


def run_awaiting(url, operation, timeout):
    async def run():
        store = AsyncStore(url, timeout=timeout)
        try:
            return await store.run(operation)
        finally:
            await store.close()

    return asyncio.run(run())


either_runner = pytest.mark.parametrize("run", [run_blocking, run_awaiting])


@either_runner
def test_a_server_that_takes_no_writes_gives_a_clear_error_until_it_does(tmp_path, run):
    with RedisServer(tmp_path / "a") as server, RedisServer(tmp_path / "b") as other:
        command = server.client.execute_command
        faults = [
            (server.kill, server.start),
            (lambda: command("CLIENT PAUSE 60000 WRITE"), lambda: command("CLIENT UNPAUSE")),
            (lambda: command(f"REPLICAOF 127.0.0.1 {other.port}"), None),
        ]
        for begin, end in faults:
            begin()
            with pytest.raises(StoreUnavailable, match=f"127.0.0.1:{server.port} is unavailable"):
                run(server.url, submissions.submit([new_task()]), 0.5)
            if end:
                end()
            else:
                server.client.replicaof("NO", "ONE")
            assert run(server.url, submissions.submit([new_task()]), 60).task_ids


@either_runner
@pytest.mark.parametrize("count", [1, 1200])
def test_a_submission_whose_replies_are_lost_is_stored_once(store, redis_server, run, count):
    submit_many(store, count)  # So that the server knows the scripts.
    turns = itertools.count()
    with Proxy(redis_server.port) as proxy:
        proxy.drop_replies(lambda request: b"FCALL" in request and next(turns) % 2 == 0)
        run(proxy.url, submissions.submit([new_task() for _ in range(count)]), 60)
        assert proxy.replies_dropped
    assert store.run(metrics.overview()).totals.submitted == 2 * count


def test_the_reply_to_an_abandoned_call_reaches_nobody_else(store, redis_url, raw):
    first, second = submit(store, payload={"n": 1}), submit(store, payload={"n": 2})

    async def abandon_one_read():
        reader = AsyncStore(redis_url, timeout=60)
        await reader.run(tasks.get(first))
        raw.client_pause(300)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(reader.run(tasks.get(first)), 0.01)
        task = await reader.run(tasks.get(second))
        await reader.close()
        return task

    assert asyncio.run(abandon_one_read()).payload == {"n": 2}


def test_an_outage_that_an_older_redis_py_gives_as_a_reply_is_an_outage(store, monkeypatch):
    submit(store)
    read, faults = Connection.read_response, [BusyLoadingError("Redis is loading")]

    def read_response(connection, **options):
        reply = read(connection, **options)
        return faults.pop() if faults else reply

    monkeypatch.setattr(Connection, "read_response", read_response)
    assert store.run(metrics.overview()).totals.submitted == 1
    assert not faults


def test_a_producer_s_clock_does_not_matter(store, worker, monkeypatch):
    early = submit(store)
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: 1e6)
        from_the_past, delayed = submit(store), submit(store, delay=3600)
    assert worker.drain() == [early, from_the_past]
    assert store.run(tasks.get(delayed)).waiting_for == "time"
