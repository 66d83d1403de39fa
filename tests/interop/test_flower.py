"""An unmodified Flower, read through its own API."""

import httpx2
import pytest

from taskflow.interop.flower import Monitor
from tests.support.servers import free_port
from tests.support.stack import pools_of
from tests.support.waiting import until


class Flower:
    def __init__(self, site):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process = site.stack.start(
            *("-m", "celery", "flower", "--address=127.0.0.1", f"--port={port}"),
            CELERY_BROKER_URL=site.rabbitmq.url,
            FLOWER_UNAUTHENTICATED_API="true",
        )

    def get(self, path):
        try:
            response = httpx2.get(self.url + path, trust_env=False, timeout=60)
        except httpx2.ConnectError:
            return {}
        return response.json() if response.is_success else {}

    def worker(self, name, online):
        def find():
            rows = self.get("/workers?json=1").get("data", [])
            return next((r for r in rows if (r["hostname"], r["status"]) == (name, online)), None)

        return self.process.until(find, f"{name} to be {'online' if online else 'offline'}")

    def task(self, task_id, state):
        def find():
            task = self.get(f"/api/task/info/{task_id}")
            return task.get("state") == state and task

        return self.process.until(find, f"{task_id} to be {state}")


@pytest.mark.faults
def test_flower_lists_workers_and_tasks_across_a_kill_of_the_bridge(site, queue, tmp_path):
    flower, bridge = Flower(site), site.bridge(queue)
    [pool] = pools_of(site.worker, site.store)
    name = f"taskflow@{pool.worker_id}"
    until(lambda: flower.worker(name, online=True)["sw_ident"] == "taskflow", "a heartbeat")

    with site.producer(queue) as producer:
        sent = producer.send_task("shop.subtract", [10, 3])
        shown = flower.task(sent.id, "SUCCESS")
        assert (shown["name"], shown["worker"], shown["result"]) == ("shop.subtract", name, "7")
        assert shown["kwargs"] == "{'left': 10, 'by': 3}"
        assert sent.id in flower.get("/api/tasks")
        refused = producer.send_task("shop.subtract", [1], serializer="pickle")
        assert "only JSON" in flower.task(refused.id, "REJECTED")["exception"]

    shown = flower.task(site.app.submit("shop.fail", {"how": "value"}).id, "FAILURE")
    assert (shown["exception"], shown["retries"]) == ("ValueError('attempt 2')", 1)
    assert "handlers.py" in shown["traceback"]

    shown = flower.task(site.app.submit("shop.sign_in").id, "SUCCESS")
    assert "ada" in shown["result"]
    assert "hush" not in shown["result"]

    # It is cancelled a day before it would call anything.
    request = {"url": flower.url, "headers": {"Authorization": "Bearer hush"}}
    later = site.app.submit("api.request", request, delay=86_400)
    shown = flower.task(later.id, "PENDING")
    assert "Authorization" in shown["kwargs"]
    assert "hush" not in shown["kwargs"]
    later.cancel()
    flower.task(later.id, "REVOKED")

    running = site.app.submit("shop.held", {"gate": str(tmp_path / "gate"), "value": 4})
    flower.task(running.id, "STARTED")
    bridge.kill_all()
    (tmp_path / "gate").touch()
    assert running.result(60) == 25
    site.bridge(queue)
    assert flower.task(running.id, "SUCCESS")["result"] == "25"

    leaver = site.stack.worker("--queue", "nothing")
    [pool] = pools_of(leaver, site.store)
    flower.worker(f"taskflow@{pool.worker_id}", online=True)
    leaver.terminate()
    flower.worker(f"taskflow@{pool.worker_id}", online=False)


def test_one_bridge_publishes_at_a_time(store):
    first, second = Monitor(None, store), Monitor(None, store)
    assert [first.take_turn(), second.take_turn(), first.take_turn()] == [True, False, True]
