"""A first task module. `make run` loads it, and so does `taskflow up examples.tasks`.

    taskflow submit greet --name Ada --wait
    taskflow submit flaky --failures 2 --wait
    curl -X POST 'localhost:8000/api/tasks/enqueue?type=HEAVY_TASK' \\
        -H 'Content-Type: application/json' -d '{"description": "Report", "data": [1, 2, 3]}'
"""

import hashlib
import json
import logging
from typing import Annotated, Any

from pydantic import Field

from taskflow import Taskflow, current_task

app = Taskflow()
log = logging.getLogger(__name__)


@app.task
def greet(name: str = "world") -> str:
    """Say hello to someone."""
    log.info("Greeting %s", name)  # Shown by `taskflow task logs ID`.
    return f"Hello, {name}!"


@app.task(max_retries=3)
def flaky(
    failures: Annotated[int, Field(ge=0, description="How many attempts should fail.")] = 1,
) -> str:
    """Fail on purpose, to show retries. More than three failures make a dead letter."""
    attempt = current_task().attempt
    if attempt <= failures:
        raise ConnectionError(f"attempt {attempt} failed on purpose")
    return f"Succeeded on attempt {attempt}"


@app.task(name="HEAVY_TASK", timeout=120)
def heavy_task(
    description: Annotated[str, Field(description="What the work is for.")] = "",
    data: Annotated[Any, Field(description="Any JSON value.")] = None,
) -> dict[str, str]:
    """Fingerprint some data with a deliberately slow hash, reporting progress on the way."""
    task = current_task()
    digest = json.dumps(data, sort_keys=True).encode()
    rounds = 10
    for done in range(1, rounds + 1):
        digest = hashlib.pbkdf2_hmac("sha256", digest, b"example", iterations=200_000)
        task.progress(done / rounds, f"Round {done} of {rounds}")
    return {"description": description, "fingerprint": digest.hex()}
