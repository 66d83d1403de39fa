"""The course of a scenario: its users arrive in steps, and at the end every task must have run."""

import time
from argparse import ArgumentParser
from collections import Counter

import requests
from locust import LoadTestShape, events
from locust.env import Environment
from locust.stats import CSV_STATS_INTERVAL_SEC
from users import Asker, Monitor, Poller, Producer, accepted

SCENARIOS = {
    "task_creation": [Producer],
    "task_polling": [Poller],
    "metrics_requests": [Monitor],
    "ai_requests": [Asker],
    "combined": [Producer, Poller, Monitor, Asker],
}
STEPS = 4
DRAIN_SECONDS = 60


@events.init_command_line_parser.add_listener
def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--scenario", choices=SCENARIOS, default="combined")
    parser.add_argument("--fewest-users", type=int, default=1)
    parser.add_argument("--most-users", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--pause", type=float, default=0.1, help="a user's mean time to think")


class Steps(LoadTestShape):
    def tick(self) -> tuple[int, float, list[type]] | None:
        options = self.runner.environment.parsed_options
        step = int(self.get_run_time() / options.seconds * STEPS)
        if step >= STEPS:
            return None
        more = (options.most_users - options.fewest_users) * step // (STEPS - 1)
        return options.fewest_users + more, 100, SCENARIOS[options.scenario]


@events.test_stop.add_listener
def check_that_every_task_ran(environment: Environment) -> None:
    try:
        counts = _counts_once_idle(environment.host)
        fault = counts != accepted and f"expected {dict(accepted)}, found {dict(counts)}"
    except requests.RequestException as error:
        fault = f"no metrics ({type(error).__name__})"
    if fault:
        environment.stats.log_error("CHECK", "every accepted task ran", fault)
    # Locust rewrites its CSV files on a timer, and not as it exits.
    time.sleep(2 * CSV_STATS_INTERVAL_SEC)


def _counts_once_idle(url: str) -> Counter[str]:
    deadline = time.monotonic() + DRAIN_SECONDS
    with requests.Session() as session:
        session.trust_env = False
        while True:
            response = session.get(f"{url}/metrics", timeout=15)
            response.raise_for_status()
            counts = +Counter(response.json()["tasks"])
            if not (counts["pending"] or counts["running"]) or time.monotonic() > deadline:
                return counts
            time.sleep(0.2)
