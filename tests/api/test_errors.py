"""A refusal names every fault, where it lies and in words."""

import json
import re
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from taskflow import Taskflow
from taskflow.core import patterns
from taskflow.core.tasks.builtin_catalog import builtin_entries
from tests.api.fixtures import refusal
from tests.support.simulation import SimulatedWorker


class Card(BaseModel):
    kind: Literal["card"]
    month: int = Field(le=12)
    password: str = Field(min_length=8)


class Transfer(BaseModel):
    kind: Literal["transfer"]
    days: int


def test_every_fault_of_a_payload_is_named_at_its_field(api, store):
    @Taskflow().task(name="pay")
    def pay(
        cents: Annotated[int, Field(ge=1)] | None,
        by: Transfer | Card | None,
        code: Annotated[str | None, Field(pattern=r"^[A-Z]{3}$", examples=["EUR"])],
    ): ...

    SimulatedWorker(store, [pay.definition.entry])
    payload = {
        "code": "euro",
        "cents": 0,
        "by": {"kind": "card", "month": 13, "password": "hunter2"},
    }
    faults = api.post("/tasks", json={"type": "pay", "payload": payload}).json()["detail"]
    assert {".".join(each["loc"][2:]): each["msg"] for each in faults} == {
        "code": 'is not in the form that the task asks for, such as "EUR"',
        "cents": "0 is less than the minimum of 1",
        "by.month": "13 is greater than the maximum of 12",
        "by.password": "the value is shorter than 8 characters",
    }


def test_each_pattern_of_a_route_or_a_built_in_task_has_words(api):
    schemas = [api.app.openapi(), *(entry.payload_schema for entry in builtin_entries())]
    used = map(json.loads, re.findall(r'"pattern": ("(?:[^"\\]|\\.)*")', json.dumps(schemas)))
    assert set(used) - patterns.RULES.keys() == set()

    bad_queue = {"type": "cpu.fibonacci", "payload": {"n": 1}, "queue": "a b"}
    assert refusal(api.post("/tasks", json=bad_queue)) == (
        "body.queue: must be 1 to 64 letters, digits or _.-"
    )
    bad_url = {"type": "api.request", "payload": {"url": "example.com"}}
    assert "body.payload.url: must be a URL" in refusal(api.post("/tasks", json=bad_url))


@pytest.mark.parametrize("path", ["/alerts/a%2Fb", "/alerts/a%2f", "/limits/a%2Fb"])
def test_a_name_with_a_slash_is_refused_as_such(api, path):
    rule = {"metric": "no_worker"}
    assert refusal(api.put(path, json=rule)) == "path.name: must not contain /"
    assert api.delete(path).json() == {"detail": "no name or id contains /"}
    assert api.get("/alerts").json()["items"] == []
