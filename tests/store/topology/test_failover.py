"""A primary dies under load, with real processes, TLS and the documented ACL users."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial

import httpx2
import pytest

from taskflow.core.errors import StoreUnavailable
from taskflow.store import Store, tasks
from taskflow.store.checks import integrity
from taskflow.store.monitoring import metrics
from tests.store.topology.groups import Cluster, SentinelGroup
from tests.support.simulation import is_stored, submit
from tests.support.stack import Stack
from tests.support.waiting import until


@contextmanager
def load(*producers):
    """Calls each producer over and over. Gives a list for each, of ids, or None for a refusal."""
    stop = threading.Event()
    outcomes = [[] for _ in producers]

    def produce(producer, own):
        while not stop.wait(0.01):
            own.append(producer(len(own)))

    with ThreadPoolExecutor(len(producers)) as threads:
        running = list(map(partial(threads.submit, produce), producers, outcomes))
        try:
            yield outcomes
        finally:
            stop.set()
            for each in running:
                each.result()


def through_api(client, value):
    response = client.post("/tasks", json={"type": "echo", "payload": {"value": value}})
    assert response.status_code in (202, 503), response.text
    assert "hunter" not in response.text
    return response.json().get("task_id")


def through_store(store, value):
    try:
        return submit(store, "echo", {"value": value})
    except StoreUnavailable:
        return None


def count_submitted(store):
    def read():
        with suppress(StoreUnavailable):  # On a busy machine, a node may be slow to answer.
            return store.run(metrics.overview())

    return until(read, "the store to answer").totals.submitted


def lost(store, outcomes):
    return [each for each in itertools.chain(*outcomes) if each and not is_stored(store, each)]


def await_more(outcomes, count):
    def acknowledged():
        return [sum(map(bool, own)) for own in outcomes]

    before = acknowledged()
    until(
        lambda: all(now >= then + count for now, then in zip(acknowledged(), before, strict=True)),
        "every producer to be served",
    )


@pytest.mark.parametrize(
    "form", [SentinelGroup, partial(Cluster, replicas=2)], ids=["sentinel", "cluster"]
)
def test_work_resumes_unaided_and_no_acknowledged_task_is_lost(form, tmp_path, tls):
    with (
        form(tmp_path, tls) as group,
        closing(Stack(group.url, tmp_path)) as stack,
        closing(Store(group.url)) as producer,
        closing(Store(group.url, timeout=30)) as store,
    ):
        stack.scheduler()
        stack.worker("tests.workers.handlers", "--processes", 2)
        with httpx2.Client(base_url=stack.api().url, trust_env=False, timeout=60) as client:
            by_api = partial(through_api, client)
            with load(by_api, by_api, partial(through_store, producer)) as outcomes:
                await_more(outcomes, 20)
                # From here on, whatever the primary takes will die with it.
                group.primary("ACL", "SETUSER", "default", "-psync", "-sync")
                group.primary("CLIENT", "KILL", "TYPE", "replica")
                doomed = count_submitted(store) + 2
                until(lambda: count_submitted(store) >= doomed, "more submissions")
                group.hasten_failover()
                group.primary.kill()
                until(lambda: all(None in own for own in outcomes), "the outage to be felt")
                await_more(outcomes, 20)

        assert lost(store, outcomes) == []
        for own in outcomes:
            for value, task_id in enumerate(own):
                if task_id:
                    assert store.run(tasks.await_result(task_id, 60)).result == value
        assert store.run(integrity.verify()) == []
        for process in stack.processes:
            assert process.poll() is None
            assert "hunter" not in process.output
            assert "Traceback" not in process.output


def test_a_planned_failover_loses_no_acknowledged_task(tmp_path):
    with SentinelGroup(tmp_path) as group, closing(Store(group.url)) as store:
        with load(*[partial(through_store, store)] * 3) as outcomes:
            await_more(outcomes, 10)
            group.sentinels[0]("SENTINEL", "FAILOVER", "jobs")
            question = ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "jobs")
            until(
                lambda: all(
                    int(each(*question)[1]) != group.primary.port for each in group.sentinels
                )
            )
            await_more(outcomes, 150)

        assert lost(store, outcomes) == []
