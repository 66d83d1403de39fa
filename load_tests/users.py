"""What each kind of user asks for. An answer with the wrong status or content is an error."""

import random
from collections import Counter
from collections.abc import Callable
from typing import Any

from locust import FastHttpUser, task
from locust.exception import StopUser
from locust.runners import STATE_CLEANUP

# The tasks that the API has accepted, by the status that each should end in.
accepted: Counter[str] = Counter()

FIBONACCI = {10: 55, 20: 6765, 30: 832040}
PROMPTS = {
    "Calculate the first 100 prime numbers": "primes",
    "Urgently work out fibonacci of 30, no retries": "fibonacci",
    "factorial of 20 with low priority": "factorial",
}


def fibonacci(n: int = 20) -> dict[str, Any]:
    priority = random.choice(["high", "medium", "low"])
    return {"type": "cpu.fibonacci", "payload": {"n": n}, "priority": priority}


class Client(FastHttpUser):
    abstract = True
    connection_timeout = network_timeout = 15

    def wait_time(self) -> float:
        return random.uniform(0, 2 * self.environment.parsed_options.pause)

    def call(
        self,
        route: str,
        status: int = 200,
        check: Callable[[Any], object] = bool,
        body: Any = None,
        **fields: str,
    ) -> Any:
        """The answer, or None if it was wrong. Figures are kept by `route`, as `GET /a/{id}`."""
        # Locust kills a user that it saw waiting, which may by then have sent an uncounted task.
        if self.environment.runner.state == STATE_CLEANUP:
            raise StopUser
        method, name = route.split()
        path = name.format(**fields)
        with self.client.request(method, path, name, json=body, catch_response=True) as response:
            if response.status_code != status:
                response.failure(f"status {response.status_code or response.error}, not {status}")
                return None
            is_json = "json" in response.headers["Content-Type"]
            answer = response.json() if is_json else response.text
            if check(answer):
                return answer
            response.failure("the answer has the wrong content")
            return None

    def submit(self, submission: dict[str, Any], ends: str = "completed") -> str | None:
        if answer := self.call("POST /tasks", 202, body=submission):
            accepted[ends] += 1
        return answer and answer["task_id"]


class Producer(Client):
    weight = 4

    @task(19)
    def submit_one(self) -> None:
        self.submit(fibonacci())

    @task
    def submit_a_batch(self) -> None:
        batch = {"tasks": [fibonacci() for _ in range(20)]}
        if self.call("POST /tasks/batch", 202, lambda it: len(set(it["task_ids"])) == 20, batch):
            accepted["completed"] += 20


class Poller(Client):
    """Submits a task, polls until it has ended, and checks its result."""

    weight = 3
    task_id = None

    @task(9)
    def follow_a_task(self) -> None:
        if not self.task_id:
            self.n = random.choice(list(FIBONACCI))
            self.task_id = self.submit(fibonacci(self.n))
            return
        state = self.call("GET /tasks/{id}", id=self.task_id)
        if state and state["status"] not in ("pending", "running"):
            self.call(
                "GET /tasks/{id}/result",
                check=lambda it: it["result"] and it["result"]["result"] == FIBONACCI[self.n],
                id=self.task_id,
            )
            self.task_id = None

    @task
    def list_tasks(self) -> None:
        self.call("GET /tasks", check=lambda it: len(it["items"]) <= 50)


class Monitor(Client):
    weight = 2

    def on_start(self) -> None:
        self.submit(fibonacci())  # So that there is something to count.

    @task(4)
    def overview(self) -> None:
        self.call("GET /metrics", check=lambda it: any(it["tasks"].values()))

    @task
    def queues(self) -> None:
        self.call("GET /metrics/queues")

    @task
    def workers(self) -> None:
        self.call("GET /metrics/workers", check=lambda it: it["items"])

    @task
    def timeseries(self) -> None:
        self.call("GET /metrics/timeseries")

    @task
    def prometheus(self) -> None:
        self.call("GET /metrics/prometheus", check=lambda text: "taskflow_" in text)

    @task
    def health(self) -> None:
        self.call("GET /health", check=lambda it: it["status"] == "healthy")


class Asker(Client):
    weight = 1

    def on_start(self) -> None:
        """Makes a dead letter to ask about."""
        payload = {"file_path": "missing.txt"}
        missing_file = {"type": "file.checksum", "payload": payload, "max_retries": 0}
        self.dead_id = self.submit(missing_file, ends="failed")
        self.call("GET /tasks/{id}/result?wait=10", id=self.dead_id)

    @task(4)
    def ask(self) -> None:
        prompt, action = random.choice(list(PROMPTS.items()))
        if self.call(
            "POST /tasks/natural-language",
            202,
            lambda it: it["parsed_task"]["payload"]["action"] == action,
            {"prompt": prompt},
        ):
            accepted["completed"] += 1

    @task(3)
    def explain(self) -> None:
        route = "GET /tasks/{id}/insights"
        self.call(route, check=lambda it: it["failure_analysis"], id=self.dead_id)

    @task
    def forecast(self) -> None:
        self.call("GET /insights")

    @task
    def usage(self) -> None:
        self.call("GET /metrics/ai")
