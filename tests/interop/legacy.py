"""An ordinary Celery app, which knows nothing of Taskflow."""

import time
from pathlib import Path

from celery import Celery

app = Celery("legacy")
app.conf.task_queues = {
    "celery": {},
    "urgent": {"routing_key": "urgent", "queue_arguments": {"x-max-priority": 9}},
}


@app.task(name="legacy.add")
def add(left, right):
    return left + right


@app.task(name="legacy.fail_once")
def fail_once(mark):
    if not Path(mark).exists():
        Path(mark).touch()
        raise ConnectionError("the first try fails")
    return "second try"


@app.task(name="legacy.divide")
def divide(left, right):
    return left / right


@app.task(name="legacy.held")
def held(gate):
    while not Path(gate).exists():
        time.sleep(0.02)
