"""The least that a FastAPI route can do to queue a task: one script call."""

import json
import os
import uuid
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from redis.asyncio import Redis

app = FastAPI()
enqueue = Redis.from_url(os.environ["REDIS_URL"]).register_script(
    "redis.call('HSET', KEYS[1], 'payload', ARGV[1]) return redis.call('LPUSH', KEYS[2], KEYS[1])"
)


class Submission(BaseModel):
    type: str
    payload: dict[str, Any]


@app.post("/tasks", status_code=202)
async def submit(submission: Submission) -> dict[str, str]:
    task_id = uuid.uuid4().hex
    await enqueue([task_id, "queue"], [json.dumps(submission.payload)])
    return {"task_id": task_id, "status": "pending"}
