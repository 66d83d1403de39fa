"""`TASKFLOW_WAIT_REPLICAS`, against a replica that can be frozen."""

import asyncio
import signal
from contextlib import contextmanager

import pytest

from taskflow.api.intake import Intake
from taskflow.core.errors import StoreUnavailable
from taskflow.core.settings import Settings
from taskflow.store import AsyncStore, diagnosis, submissions, tasks
from taskflow.store.submissions import Idempotency
from tests.support.simulation import new_task, submit, submit_many
from tests.topology.groups import Server


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with (
        Server(tmp_path_factory.mktemp("primary")) as primary,
        Server(tmp_path_factory.mktemp("replica")) as replica,
    ):
        replica("REPLICAOF", "127.0.0.1", primary.port)
        primary.await_replicas(1)
        yield primary, replica


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("count", [1, 1200])
def test_an_acknowledged_submission_is_on_the_replica(pair, open_both, count):
    primary, replica = pair
    for store in open_both(primary.url, replicas=1):
        before = replica("HGET", "taskflow:{default}:meta", "marks") or 0
        submit_many(store, count)
        assert int(replica("HGET", "taskflow:{default}:meta", "marks")) == int(before) + 1


def test_a_repeat_that_writes_nothing_still_waits_for_the_first_write(pair, open_both):
    primary, replica = pair
    (careless, _), (reader, _) = open_both(primary.url), open_both(replica.url)
    task, key = new_task(), Idempotency("key", b"request")
    with frozen(replica):
        careless.run(submissions.submit([task], key))
        for store in open_both(primary.url, timeout=1, replicas=1):
            with pytest.raises(StoreUnavailable, match=r"0 of the 1 replicas|no answer|Timeout"):
                store.run(submissions.submit([task], key))
    for store in open_both(primary.url, replicas=1):
        assert store.run(submissions.submit([task], key)).task_ids == [task.id]
        assert reader.run(tasks.get(task.id)).status == "pending"


def test_only_acknowledgements_wait(pair, open_both):
    primary, _ = pair
    task_id = submit(open_both(primary.url)[0])
    for store in open_both(primary.url, replicas=2):
        assert store.run(tasks.get(task_id)).status == "pending"


def test_merged_submissions_share_one_wait_and_its_outcome(pair, monkeypatch):
    primary, replica = pair
    monkeypatch.setenv("TASKFLOW_WAIT_REPLICAS", "1")

    async def submit_together(timeout):
        monkeypatch.setenv("TASKFLOW_STORE_TIMEOUT", str(timeout))
        store = AsyncStore.from_settings(Settings.load(), primary.url, "merged")
        intake = Intake(store)
        sending = (intake.submit(new_task()) for _ in range(50))
        outcomes = await asyncio.gather(*sending, return_exceptions=True)
        await store.close()
        return set(map(type, outcomes))

    assert asyncio.run(submit_together(30)) == {tuple}
    assert replica("ZCARD", "taskflow:{merged}:created") == 50
    assert replica("HGET", "taskflow:{merged}:meta", "marks") == b"1"
    with frozen(replica):
        assert asyncio.run(submit_together(0.5)) == {StoreUnavailable}


def test_a_url_that_names_a_replica_is_warned_of(pair, open_both):
    store, _ = open_both(pair[1].url)
    assert any("is a replica" in warning for warning in store.run(diagnosis.warnings()))
