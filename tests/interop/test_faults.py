"""The bridge is killed, or loses RabbitMQ or Redis, in the middle of its work."""

import pytest
from celery.exceptions import InvalidTaskError
from kombu import Queue

from taskflow import Taskflow
from taskflow.store import maintenance
from tests.support.proxy import Proxy
from tests.support.waiting import until


def submitted(site):
    return site.app.metrics().totals.submitted


@pytest.mark.faults
@pytest.mark.parametrize("backend", ["rpc", "redis"])
def test_outcomes_reach_the_producer_from_the_next_bridge(site, queue, tmp_path, backend):
    backend = "rpc://" if backend == "rpc" else site.results_url
    gate, before = tmp_path / "gate", submitted(site)
    bridge = site.bridge(queue, "--no-events", backend=backend)
    with site.producer(queue, backend) as producer:
        good, bad = (producer.send_task("shop.held", [str(gate), n]) for n in (4, 0))
        # Messages are taken in order, so this result shows that the others were acknowledged.
        assert producer.send_task("shop.subtract", [8]).get(12) == 7
        bridge.kill_all()
        gate.touch()
        until(lambda: site.task(good).get().finished_at and site.task(bad).get().finished_at)
        assert (good.state, bad.state) == ("PENDING", "PENDING")

        site.bridge(queue, "--no-events", backend=backend)
        assert good.get(12) == 25
        with pytest.raises(ZeroDivisionError):
            bad.get(12)
    assert submitted(site) - before == 3


def test_a_message_stored_but_not_acknowledged_makes_one_task(site, queue):
    before = submitted(site)
    with Proxy(site.redis.port) as proxy, site.producer(queue) as producer:
        # The store takes the task, and the bridge never hears so.
        proxy.drop_replies(lambda request: b'"idempotency"' in request)
        bridge = site.bridge(queue, "--no-events", REDIS_URL=proxy.url)
        result = producer.send_task("shop.subtract", [8])
        bridge.until(lambda: "Cannot store Celery messages" in bridge.output, "the outage")
        assert site.task(result).result(60) == 7
        bridge.kill_all()
        until(lambda: site.waiting_in(queue) == 1, "RabbitMQ to take the message back")

        bridge = site.bridge(queue, "--no-events")
        assert result.get(12) == 7
    bridge.terminate()
    assert bridge.wait(60) == 0
    assert (submitted(site) - before, site.waiting_in(queue)) == (1, 0)


@pytest.mark.faults
def test_a_kill_in_a_stream_of_messages_loses_and_repeats_none(site, queue):
    before = submitted(site)
    with site.producer(queue) as producer:
        results = [producer.send_task("shop.subtract", [n, 0]) for n in range(500)]
        bridge = site.bridge(queue, "--no-events")
        until(lambda: submitted(site) > before, pause=0.001)
        bridge.kill_all()
        site.bridge(queue, "--no-events")
        assert [each.get(12) for each in results] == list(range(500))
    assert submitted(site) - before == 500


@pytest.mark.faults
def test_the_bridge_outlives_outages_of_the_store_and_the_broker(site, queue):
    # It would drop a message that the bridge handed back even once.
    strict = Queue(queue, queue_arguments={"x-queue-type": "quorum", "x-delivery-limit": 0})
    with (
        Proxy(site.redis.port) as store,
        Proxy(site.rabbitmq.port) as broker,
        site.producer(queue, task_queues=[strict]) as producer,
    ):
        store.drop_replies(lambda _: True)
        held = producer.send_task("shop.subtract", [8])
        url = site.rabbitmq.url.replace(f":{site.rabbitmq.port}/", f":{broker.url.split(':')[2]}/")
        bridge = site.bridge(queue, "--broker", url, REDIS_URL=store.url)
        bridge.until(lambda: "Cannot store Celery messages" in bridge.output, "the outage")
        store.heal()
        assert held.get(12) == 7

        broker.cut()
        bridge.until(lambda: "Able to take Celery" in bridge.output, "a new connection")
        assert producer.send_task("shop.subtract", [9]).get(12) == 8
    assert site.rabbitmq.password not in bridge.output


@pytest.mark.faults
def test_results_wait_out_retention_and_an_outage_of_the_backend(site, queue):
    with Proxy(site.redis.port) as backend, site.producer(queue, site.results_url) as producer:
        backend.drop_replies(lambda _: True)
        bridge = site.bridge(queue, "--no-events", backend=f"{backend.url}/1")
        result = producer.send_task("shop.subtract", [8])
        bridge.until(lambda: "Cannot send a result" in bridge.output, "the outage")
        backend.heal()
        site.store.run(maintenance.set_retention(0, None))
        while site.store.run(maintenance.prune()).count:
            pass
        site.store.run(maintenance.set_retention(86_400, None))
        assert result.get(12) == 7


@pytest.mark.faults
def test_messages_wait_for_a_first_worker_and_refused_ones_can_be_replayed(site, queue):
    tenant = {"TASKFLOW_TENANT": "fresh"}
    bridge = site.bridge(queue, "--no-events", **tenant)
    with site.producer(queue) as producer:
        known = producer.send_task("shop.subtract", [8])
        early = producer.send_task("shop.tasks.total", [[1, 2]], compression="gzip")
        bridge.until(lambda: "no Taskflow worker" in bridge.output, "the bridge to wait")
        site.stack.worker("tests.interop.handlers", **tenant)
        assert known.get(12) == 7
        with pytest.raises(InvalidTaskError, match="no task is named"):
            early.get(12)
    until(lambda: site.waiting_in(f"{queue}.refused") == 1)

    site.stack.worker("tasks", **tenant)
    flags = ["--broker", site.rabbitmq.url, "--queue", queue]
    replay = site.stack.start("-m", "taskflow", "celery", "replay", *flags)
    assert replay.wait(60) == 0
    assert replay.output == f"Moved 1 from {queue}.refused to {queue}.\n"
    app = Taskflow(site.redis.url, tenant="fresh")
    [task] = until(lambda: app.list_tasks(meta={"celery_id": early.id}).items)
    assert app.handle(task.task_id).result(60) == 3
    assert site.waiting_in(f"{queue}.refused") == 0
