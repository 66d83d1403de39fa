import os

import dramatiq
from dramatiq.brokers.redis import RedisBroker
from dramatiq.middleware import AsyncIO
from dramatiq.results import Results
from dramatiq.results.backends import RedisBackend

from benchmarks import work

WORKER = f"dramatiq {__name__} --processes 1 --threads 16"

broker = RedisBroker(url=os.environ["REDIS_URL"])
broker.add_middleware(
    Results(backend=RedisBackend(url=os.environ["REDIS_URL"]), store_results=True)
)
broker.add_middleware(AsyncIO())
dramatiq.set_broker(broker)


@dramatiq.actor
def noop(text: str) -> int:
    return work.noop()


@dramatiq.actor
async def async_noop(text: str) -> int:
    return work.noop()


@dramatiq.actor
def nap(text: str) -> int:
    return work.nap()


@dramatiq.actor
def stamp(text: str) -> int:
    return work.stamp(text)


def submit(task: str, text: str) -> None:
    globals()[task].send(text)


def bulk(task: str, texts: list[str]) -> None:
    dramatiq.group(globals()[task].message(text) for text in texts).run()
