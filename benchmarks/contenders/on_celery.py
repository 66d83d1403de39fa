import os

from celery import Celery, group

from benchmarks import work

WORKER = f"celery -A {__name__} worker --pool threads --concurrency 16 --loglevel ERROR"

app = Celery(broker=os.environ["REDIS_URL"], backend=os.environ["REDIS_URL"])
app.conf.task_acks_late = True


@app.task
def noop(text: str) -> int:
    return work.noop()


@app.task
def nap(text: str) -> int:
    return work.nap()


@app.task
def stamp(text: str) -> int:
    return work.stamp(text)


def submit(task: str, text: str) -> None:
    globals()[task].delay(text)


def bulk(task: str, texts: list[str]) -> None:
    group(globals()[task].s(text) for text in texts).apply_async()
