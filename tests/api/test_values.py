"""The API refuses what a worker would misread or die of, knowing only the published schema."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import IntEnum
from ipaddress import IPv4Network
from typing import Annotated, Any
from uuid import UUID

import pytest
from pydantic import UUID4, AwareDatetime, BaseModel, Field, HttpUrl, PastDate

from taskflow import Taskflow
from taskflow.core.tasks.failures import Failure
from taskflow.store.execution.claims import Report
from tests.api.fixtures import refusal, submit
from tests.support.simulation import SimulatedWorker

JSON = {"Content-Type": "application/json"}


class Level(IntEnum):
    LOW = 1


class Line(BaseModel):
    price: Decimal


@Taskflow().task
def job(
    at: datetime | None = None,
    aware: AwareDatetime | None = None,
    day: date | None = None,
    born: PastDate | None = None,
    clock: time | None = None,
    wait: Annotated[timedelta, Field(le=timedelta(hours=1))] | None = None,
    id: UUID | None = None,
    random: UUID4 | None = None,
    amount: Decimal | None = None,
    price: Annotated[Decimal, Field(gt=0, decimal_places=2)] | None = None,
    lines: list[Line] | None = None,
    ratio: float = 1,
    count: int = 0,
    url: HttpUrl | None = None,
    network: IPv4Network | None = None,
    by_id: dict[int, str] | None = None,
    by_level: dict[Level, str] | None = None,
    by_code: dict[Annotated[str, Field(pattern="^a")], str] | None = None,
    anything: Any = None,
): ...


REFUSED = {
    '"at": "next tuesday"': 'is not a "date-time", such as "2030-01-31T09:00:00Z"',
    '"at": "20270105"': 'is not a "date-time"',
    '"at": 20270105': 'is not of type "string"',
    '"aware": "2030-01-02T00:00:00"': "should have timezone info",
    '"day": "86400"': 'is not a "date"',
    '"day": "2030-02-30"': 'is not a "date"',
    '"born": "2999-01-01"': "should be in the past",
    '"clock": "25:00"': 'is not a "time"',
    '"wait": "soon"': 'is not a "duration"',
    '"wait": "PT2H"': "less than or equal to 1 hour",
    '"id": "nope"': 'is not a "uuid"',
    f'"random": "{UUID(int=1)}"': "version 4",
    '"amount": "abc"': 'is not a "decimal"',
    '"amount": "NaN"': 'is not a "decimal"',
    '"amount": 1.000000000000000001': "would lose digits",
    '"amount": 1e-400': "would lose digits",
    '"price": "-1"': "greater than 0",
    '"price": 0.001': "2 decimal places",
    '"lines": [{"price": 12345678901234567.89}]': "0.price: would lose digits",
    '"count": 9007199254740993.0': "must be an integer",
    '"url": "ftp://example.test"': "scheme should be",
    '"network": "10.0.0.1/8"': 'is not a "ipv4network"',
    '"by_id": {"1": "a", "01": "b"}': "has a key that must be an integer",
    '"by_level": {"2": "a"}': "is not one of",
    '"by_code": {"b": "a"}': "has a key that is not in the form",
}
ACCEPTED = {
    '"at": "2030-01-02 03:04"': datetime(2030, 1, 2, 3, 4),  # noqa: DTZ001
    '"clock": "09:30"': time(9, 30),
    '"wait": "PT30M"': timedelta(minutes=30),
    f'"id": "{UUID(int=1).hex}"': UUID(int=1),
    '"amount": "1.000000000000000001"': Decimal("1.000000000000000001"),
    '"amount": 19.99': Decimal("19.99"),
    '"amount": 0.30000000000000004': Decimal("0.30000000000000004"),
    '"amount": 123456789012345678901234567890': Decimal("123456789012345678901234567890"),
    '"price": null': None,
    '"ratio": 3.14159265358979323846': 3.141592653589793,
    '"anything": [0.10000000000000001]': [0.1],
    '"by_level": {"1": "a"}': {Level.LOW: "a"},
}


@pytest.fixture
def worker(store):
    return SimulatedWorker(store, [job.definition.entry])


def test_every_route_refuses_a_value_that_would_not_arrive(api, worker):
    dead = submit(api, "job")
    worker.exchange([Report(worker.claim_one(), "permanent", failure=Failure("Error", "no"))])

    for field, cause in REFUSED.items():
        task = f'{{"type": "job", "payload": {{{field}}}}}'
        for method, path, body in (
            ("POST", "/tasks", task),
            ("POST", "/tasks/batch", f'{{"tasks": [{task}]}}'),
            ("POST", "/workflows", f'{{"tasks": {{"a": {task}}}}}'),
            ("POST", "/api/tasks/enqueue?type=job", f"{{{field}}}"),
            ("POST", f"/dlq/{dead}/retry", f'{{"payload": {{{field}}}}}'),
            ("PUT", "/schedules/often", f'{{"every": 60, "task": {task}}}'),
        ):
            response = api.request(method, path, content=body, headers=JSON)
            assert response.status_code == 422, (path, field)
            fault = refusal(response)
            name = field.split('"')[1]
            assert f"payload.{name}" in fault and cause in fault, (path, field, fault)
    assert worker.claim() == []
    assert api.get("/schedules").json()["items"] == []


def test_what_is_accepted_arrives(api, worker):
    for field, value in ACCEPTED.items():
        body = f'{{"type": "job", "payload": {{{field}}}}}'
        response = api.post("/tasks", content=body, headers=JSON)
        assert response.status_code == 202, response.text
        assert list(job.definition.bind(worker.claim_one().payload).values()) == [value]


def test_an_edit_of_a_pending_task_is_refused_for_its_state(api, worker):
    response = api.post(f"/dlq/{submit(api, 'job')}/retry", json={"payload": {"at": "never"}})
    assert response.status_code == 409
    assert "is pending" in response.json()["detail"]


@pytest.mark.parametrize(
    ("value", "limit"),
    [
        ("[" * 70 + "]" * 70, "nested more than 64 deep"),
        ("[" * 500 + "]" * 500, "nested more than 64 deep"),
        ("9" * 4001, "more than 4,000 digits"),
        ("9" * 5000, "more than 4,000 digits"),
    ],
    ids=["deep", "deeper", "long", "longer"],
)
def test_json_past_a_limit_is_refused_by_that_limit(api, worker, value, limit):
    body = f'{{"type": "job", "payload": {{"anything": {value}}}}}'
    assert limit in refusal(api.post("/tasks", content=body, headers=JSON))
