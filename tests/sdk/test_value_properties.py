"""Over generated annotations and values: nothing arrives changed."""

import dataclasses
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from itertools import count
from uuid import UUID

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pydantic import AliasChoices, BaseModel, Field, SecretStr, create_model
from pydantic.json_schema import SkipJsonSchema

from taskflow import InvalidInput, Taskflow
from taskflow.core import jsonio
from taskflow.core.tasks.catalog import Catalog
from taskflow.sdk.values.results import Returns
from taskflow.sdk.values.signature import Signature


class Colour(Enum):
    RED = "red"
    ONE = 1


ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=-3, minutes=-30))])
TEXT = st.text(max_size=5) | st.sampled_from(["1", "red", "2030-01-02", "2030-01-02T00:00:00"])
# Each kind is an annotation, its values, and whether every one of those must be accepted.
KEYS = [(str, TEXT), (int, st.integers()), (UUID, st.uuids()), (date, st.dates())]
LEAVES = [
    *KEYS,
    (bool, st.booleans()),
    (float, st.floats(allow_nan=False, allow_infinity=False)),
    (Decimal, st.decimals(allow_nan=False, allow_infinity=False)),
    (datetime, st.datetimes(timezones=ZONES)),
    (time, st.times()),
    (timedelta, st.timedeltas(timedelta(days=-(10**6)), timedelta(days=10**6))),
    (bytes, TEXT.map(str.encode)),
    (Colour, st.sampled_from(Colour)),
    (SecretStr, TEXT.map(SecretStr)),
]
FIELDS = [
    {},
    {"alias": "theValue"},
    {"validation_alias": "theValue"},
    {"serialization_alias": "theValue"},
    {"validation_alias": AliasChoices("one", "two"), "serialization_alias": "three"},
    {"exclude": True},
]
numbers = count()


@st.composite
def kinds(draw, depth=3):
    shapes = ["leaf", "set", "list", "tuple", "dict", "optional", "union", "dataclass"]
    shape = draw(st.sampled_from([*shapes, "model", "model"])) if depth else "leaf"
    if shape == "leaf":
        return *draw(st.sampled_from(LEAVES)), True
    key, keys = draw(st.sampled_from(KEYS))
    if shape == "set":
        return set[key], st.sets(keys, max_size=3), True
    inner, values, sure = draw(kinds(depth - 1))
    match shape:
        case "list":
            return list[inner], st.lists(values, min_size=1, max_size=2), sure
        case "tuple":
            return tuple[key, inner], st.tuples(keys, values), sure
        case "dict":
            return dict[key, inner], st.dictionaries(keys, values, min_size=1, max_size=2), sure
        case "optional":
            return inner | None, values | st.none(), sure
        case "union":
            other, others, _ = draw(kinds(depth - 1))
            return inner | other, values | others, False
        case "dataclass":
            made = dataclasses.make_dataclass(f"Data{next(numbers)}", [("value", inner)])
            return made, values.map(made), sure
    model = create_model(
        f"Model{next(numbers)}",
        value=(inner, Field(**draw(st.sampled_from(FIELDS)))),
        note=(str | None, None),
    )
    fields = st.fixed_dictionaries({"value": values}, optional={"note": st.none() | TEXT})
    return model, fields.map(lambda given: model.model_construct(**given)), sure


def spelled_out(value, with_unset):
    """Everything about a value, its types included, in a form that `==` compares."""
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        chosen = getattr(value, "model_fields_set", None) if with_unset else None
        return type(value), chosen, spelled_out(dict(sorted(vars(value).items())), with_unset)
    if isinstance(value, dict):
        return {key: spelled_out(item, with_unset) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [spelled_out(item, with_unset) for item in value]
    return type(value), value, value.utcoffset() if isinstance(value, datetime) else None


@settings(
    max_examples=300,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.data())
def test_a_value_arrives_as_sent_or_is_refused(data):
    annotation, values, must_arrive = data.draw(kinds())
    sent = data.draw(values)

    def echo(value): ...

    echo.__annotations__ = {"value": annotation, "return": annotation}
    definition, returns = Taskflow().task(echo).definition, Returns.of(echo)

    def as_argument():
        payload = definition.payload({"value": sent}).data
        assert Catalog([definition.entry]).match("echo", jsonio.decode(payload))
        return definition.bind(payload)["value"]

    for journey, with_unset in (
        (as_argument, True),
        (lambda: returns.rebuild(returns.encode_step(sent)), True),
        (lambda: returns.rebuild(returns.encode(sent)[0]), False),
    ):
        try:
            arrived = journey()
        except InvalidInput:
            assert not must_arrive
        else:
            assert spelled_out(arrived, with_unset) == spelled_out(sent, with_unset)


def scalars(a: str, b: int, c: float = 1, d: bool = False): ...
def bounded(a: str, b: int = Field(0, gt=0, validate_default=True)): ...
def hidden(a: str, b: SkipJsonSchema[int]): ...


SCALARS = st.one_of(
    st.text(st.characters(), max_size=3), st.integers(), st.floats(), st.booleans(), st.none()
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.fixed_dictionaries(
        {"a": st.text(max_size=3) | SCALARS},
        optional={"b": st.integers() | SCALARS} | dict.fromkeys("cde", SCALARS),
    )
)
@example({"a": "", "b": 10**30, "c": 1e308, "d": True})
@example({"a": "", "b": 0})
@example({"a": "\ud800", "b": 1})
@example({"a": ""})
def test_scalars_get_the_verdict_that_the_validators_would_give(arguments):
    def verdict(signature):
        try:
            return signature.encode(arguments, ())
        except InvalidInput as error:
            return str(error)

    for function in (scalars, bounded, hidden):
        quick, thorough = Signature(function), Signature(function)
        thorough._scalars = None
        assert verdict(quick) == verdict(thorough)
