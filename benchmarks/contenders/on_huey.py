"""Huey has no acknowledgement: a task that is taken is gone from Redis."""

import os

from huey import RedisHuey

from benchmarks import work

WORKER = f"huey_consumer {__name__}.huey --workers 16 --worker-type thread --quiet"

huey = RedisHuey(url=os.environ["REDIS_URL"])


@huey.task()
def noop(text: str) -> int:
    return work.noop()


@huey.task()
def nap(text: str) -> int:
    return work.nap()


@huey.task()
def stamp(text: str) -> int:
    return work.stamp(text)


def submit(task: str, text: str) -> None:
    globals()[task](text)
