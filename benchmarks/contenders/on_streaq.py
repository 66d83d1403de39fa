import logging
import os

from streaq import Worker

from benchmarks import work

WORKER = f"streaq run {__name__}:worker"

logging.disable(logging.INFO)  # Or it would log two lines for every task.

worker = Worker(redis_url=os.environ["REDIS_URL"], concurrency=16)
# Entered by the producer.
connection = worker


@worker.task
def noop(text: str) -> int:
    return work.noop()


@worker.task
async def async_noop(text: str) -> int:
    return work.noop()


@worker.task
def nap(text: str) -> int:
    return work.nap()


@worker.task
async def stamp(text: str) -> int:
    return work.stamp(text)


async def submit(task: str, text: str) -> None:
    await globals()[task].enqueue(text)


async def bulk(task: str, texts: list[str]) -> None:
    await worker.enqueue_many([globals()[task].enqueue(text) for text in texts])
