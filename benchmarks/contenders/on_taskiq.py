import os

from taskiq_redis import RedisAsyncResultBackend, RedisStreamBroker

from benchmarks import work

WORKER = (
    f"taskiq worker {__name__}:broker --workers 1 --max-async-tasks 16 "
    "--max-threadpool-threads 16 --ack-type when_saved --log-level ERROR"
)

broker = RedisStreamBroker(os.environ["REDIS_URL"], consumer_id="0").with_result_backend(
    RedisAsyncResultBackend(os.environ["REDIS_URL"])
)


@broker.task
def noop(text: str) -> int:
    return work.noop()


@broker.task
async def async_noop(text: str) -> int:
    return work.noop()


@broker.task
def nap(text: str) -> int:
    return work.nap()


@broker.task
async def stamp(text: str) -> int:
    return work.stamp(text)


async def submit(task: str, text: str) -> None:
    await globals()[task].kiq(text)
