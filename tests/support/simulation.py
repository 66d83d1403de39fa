"""Producers and workers without processes or handlers, for driving the store step by step."""

import json

from taskflow.core.errors import NotFound
from taskflow.core.monitoring.metrics import WorkerInfo
from taskflow.core.names import new_id
from taskflow.core.tasks.catalog import Catalog
from taskflow.core.tasks.failures import Failure
from taskflow.core.tasks.submission import Submission, prepare
from taskflow.store import maintenance, tasks
from taskflow.store.execution import claims, workers
from taskflow.store.execution.claims import Appetite, Report
from taskflow.store.tasks import submissions

BROKEN = Failure("ValueError", "it broke", "Traceback: it broke", "tasks.py:job")


def new_task(type="job", payload=None, **options):
    submission = Submission.parse({"type": type, "payload": payload or {}, **options})
    return prepare(submission, Catalog([]), allow_unknown=True)


def submit(store, type="job", payload=None, **options):
    return store.run(submissions.submit([new_task(type, payload, **options)])).task_ids[0]


def submit_many(store, count, type="job", **options):
    new = [new_task(type, {"n": n}, **options) for n in range(count)]
    return store.run(submissions.submit(new)).task_ids


def is_stored(store, task_id):
    try:
        return bool(store.run(tasks.result(task_id)))
    except NotFound:
        return False


def exhaust(store, step=maintenance.promote):
    """Run a step of upkeep until it has nothing more to do now. Gives the total count."""
    total = 0
    while True:
        done = store.run(step())
        total += done.count
        if done.next_in != 0:
            return total


class SimulatedWorker:
    """Its lease is a year long unless told otherwise, so that tests can move the clock."""

    def __init__(
        self,
        store,
        entries=(),
        queues=(),
        lease=366 * 86_400,
        app="tests",
        release=None,
        **registration,
    ):
        self.store, self.queues, self.lease = store, list(queues), lease
        self.id = new_id("worker")
        self.sequence = 0
        info = WorkerInfo(
            worker_id=self.id,
            hostname="test",
            pid=1,
            app=app,
            queues=self.queues,
            concurrency=4,
            release=release,
        )
        store.run(workers.register(info, entries, lease, **registration))

    def exchange(self, reports=(), now=0, ahead=0):
        self.sequence += 1
        appetite = Appetite(now, ahead, self.queues)
        return self.store.run(claims.exchange(self.id, self.sequence, reports, appetite))

    def claim(self, most=1):
        return self.exchange(now=most).claims

    def claim_one(self):
        (claim,) = self.claim()
        return claim

    def complete(self, claim, result=None):
        self.exchange([Report(claim, "completed", json.dumps(result).encode())])

    def fail(self, claim, failure=BROKEN, ending="error", **details):
        self.exchange([Report(claim, ending, failure=failure, **details)])

    def drain(self, ending="completed", failure=BROKEN):
        """End every task that is or becomes ready. Gives their ids, in the order claimed."""
        ended, reports = [], []
        while True:
            exhaust(self.store)
            batch = self.exchange(reports, now=claims.MOST_PER_EXCHANGE)
            if not (batch.claims or batch.more or reports):
                return ended
            ended += [claim.id for claim in batch.claims]
            reports = [Report(claim, ending, b"null", failure) for claim in batch.claims]

    def heartbeat(self):
        return self.store.run(workers.heartbeat({self.id: workers.Vitals()}, self.lease))[self.id]

    def depart(self, **details):
        self.store.run(workers.depart(workers.Departure(self.id, **details)))
