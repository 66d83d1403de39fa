"""An RQ worker has one slot. `SimpleWorker` at least spares it a fork for every task."""

import os

from redis import Redis
from rq import Queue

from benchmarks import work

URL = os.environ["REDIS_URL"]
WORKER = f"rq worker --url {URL} --worker-class rq.SimpleWorker --quiet"

queue = Queue(connection=Redis.from_url(URL))


def noop(text: str) -> int:
    return work.noop()


def nap(text: str) -> int:
    return work.nap()


def stamp(text: str) -> int:
    return work.stamp(text)


def submit(task: str, text: str) -> None:
    queue.enqueue(globals()[task], text)


def bulk(task: str, texts: list[str]) -> None:
    queue.enqueue_many([Queue.prepare_data(globals()[task], (text,)) for text in texts])
