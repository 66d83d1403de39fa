"""Judging a payload by its JSON Schema alone, as the worker's annotations will judge it."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, lru_cache, reduce
from ipaddress import (
    IPv4Address,
    IPv4Interface,
    IPv4Network,
    IPv6Address,
    IPv6Interface,
    IPv6Network,
)
from itertools import islice
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import jsonschema_rs
import pydantic
from pydantic_core import SchemaValidator, ValidationError, to_json

from taskflow.core import patterns
from taskflow.core.errors import InvalidInput, first_fault
from taskflow.core.jsonio import LongNumber
from taskflow.core.masking import is_secret_name
from taskflow.core.tasks.shapes import Path, Schema, Shape

# Holds the constraints that JSON Schema has no words for, as a schema of pydantic's own.
CONSTRAINTS = "x-pydantic"
MOST_FAULTS = 20

# A place in a payload, and why its value is none of the things that may stand there.
_Cause = tuple[list[str | int], list[jsonschema_rs.ValidationError]]

# pydantic reads these, where JSON Schema's own definitions would refuse a time with no offset.
_FORMATS: dict[str, Any] = {
    "date-time": datetime,
    "date": date,
    "time": time,
    "duration": timedelta,
    "decimal": Decimal,
    "uuid": UUID,
    "uri": pydantic.AnyUrl,
    "base64": pydantic.Base64Bytes,
    "zoneinfo": ZoneInfo,
    "regex": re.Pattern,
    "ipv4": IPv4Address,
    "ipv6": IPv6Address,
    "ipv4network": IPv4Network,
    "ipv6network": IPv6Network,
    "ipv4interface": IPv4Interface,
    "ipv6interface": IPv6Interface,
    "ipvanyaddress": pydantic.IPvAnyAddress,
    "ipvanynetwork": pydantic.IPvAnyNetwork,
    "ipvanyinterface": pydantic.IPvAnyInterface,
}
_EXAMPLES = {
    "date-time": "2030-01-31T09:00:00Z",
    "date": "2030-01-31",
    "time": "09:00:00",
    "duration": "PT1H30M",
    "decimal": "19.99",
}
_DAY = re.compile(r"\d{4}-")


class Validator:
    def __init__(self, schema: Schema) -> None:
        self.shape = Shape.of(schema)
        self._compiled = _compile(schema)

    @staticmethod
    def of(schema: Schema) -> "Validator":
        return _cached(json.dumps(schema))

    def fits(self, payload: Any, holes: Collection[Path] = ()) -> bool:
        """Any value may yet come at the `holes`.

        Raises `InvalidInput` for a number that would lose digits on its way to a Decimal.
        """
        if holes:
            payload = _rounded(payload, self.shape, ("payload",))
            return not any(_certain(self._compiled.iter_errors(payload), holes))
        # The library takes no subclass of float for a number, so a `LongNumber` fails at first.
        try:
            if self._compiled.is_valid(payload):
                return True
        except ValueError:
            pass
        return self._compiled.is_valid(_rounded(payload, self.shape, ("payload",)))

    def explain(
        self, payload: Any, has_secrets: bool, holes: Collection[Path] = ()
    ) -> InvalidInput:
        """Why a payload does not fit. It quotes no value that could be, or hold, a secret."""
        payload = _rounded(payload, self.shape, ("payload",))

        def causes(validator: jsonschema_rs.Validator) -> list[_Cause]:
            return list(islice(_causes(validator.iter_errors(payload), holes), MOST_FAULTS))

        found = causes(self._compiled)
        is_secret = [has_secrets or _may_quote_a_secret(*cause) for cause in found]
        if any(is_secret):
            discreet = causes(_compile(self.shape.root, mask="the value"))
            found = [discreet[n] if is_secret[n] else cause for n, cause in enumerate(found)]
        first, *others = (
            InvalidInput(_reasons(misses, reduce(Shape.at, path, self.shape)), "payload", *path)
            for path, misses in found
        )
        first.others = others
        return first


@lru_cache(maxsize=4096)
def _cached(schema: str) -> Validator:
    return Validator(json.loads(schema))


def _compile(schema: Schema, mask: str | None = None) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(
        dict(schema),
        formats={name: _format(name) for name in _FORMATS} | {"email": lambda text: "@" in text},
        validate_formats=True,
        keywords={CONSTRAINTS: _Constraints},
        mask=mask,
    )


def _format(name: str) -> Callable[[str], bool]:
    def fits(text: str) -> bool:
        # pydantic would take `20270105` for a count of seconds since 1970.
        if name in ("date", "date-time") and not _DAY.match(text):
            return False
        try:
            _reader(name)(to_json(text))
        except (ValueError, OSError, OverflowError, RecursionError):
            return False
        return True

    return fits


@cache
def _reader(format_name: str) -> Callable[[bytes], Any]:
    return pydantic.TypeAdapter(_FORMATS[format_name]).validator.validate_json


class _Constraints:
    def __init__(self, parent_schema: Any, value: Any, schema_path: Any) -> None:
        self._validator = SchemaValidator(value)

    def validate(self, instance: Any) -> None:
        try:
            self._validator.validate_json(to_json(instance))
        except ValidationError as error:
            raise ValueError(first_fault(error).reason) from None


def _rounded(value: Any, shape: Shape, path: Path) -> Any:
    """A copy with plain floats, where those will do."""
    if isinstance(value, dict):
        return {key: _rounded(item, shape.at(key), (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item, shape.at(n), (*path, n)) for n, item in enumerate(value)]
    if not isinstance(value, LongNumber):
        return value
    if shape.count("format", "decimal"):
        raise InvalidInput("would lose digits as a JSON number; put it in quotes", *path)
    if shape.count("type", "integer") and not shape.count("type", "number"):
        raise InvalidInput("must be an integer, written with no point or exponent", *path)
    return float(value)


def _certain(
    faults: Iterable[jsonschema_rs.ValidationError], holes: Collection[Path]
) -> Iterator[jsonschema_rs.ValidationError]:
    """Those that no value at the `holes` would mend."""
    kinds = jsonschema_rs.ValidationErrorKind
    of_outline = kinds.Type | kinds.Required | kinds.AdditionalProperties | kinds.AdditionalItems
    around = {hole[:length] for hole in holes for length in range(len(hole))}

    def is_certain(fault: jsonschema_rs.ValidationError) -> bool:
        path = tuple(fault.instance_path)
        if any(path[:length] in holes for length in range(len(path) + 1)):
            return False
        if path in around and isinstance(fault.kind, kinds.AnyOf | kinds.OneOfNotValid):
            return all(any(map(is_certain, member)) for member in fault.kind.context)
        is_of_size = isinstance(fault.kind, kinds.MinItems | kinds.MaxItems)
        return path not in around or is_of_size or isinstance(fault.kind, of_outline)

    return filter(is_certain, faults)


def _causes(
    faults: Iterable[jsonschema_rs.ValidationError], holes: Collection[Path]
) -> Iterator[_Cause]:
    """If a value can only be meant as one member of its union, it has all of that one's faults."""
    kinds = jsonschema_rs.ValidationErrorKind

    def rules_out(miss: jsonschema_rs.ValidationError, depth: int) -> bool:
        """The value is of another type, or its tag names another model."""
        below = len(miss.instance_path) - depth
        return below < 2 and isinstance(miss.kind, kinds.Constant if below else kinds.Type)

    for fault in _certain(faults, holes):
        is_union = isinstance(fault.kind, kinds.AnyOf | kinds.OneOfNotValid)
        members = fault.kind.context if is_union else []  # type: ignore[attr-defined]
        depth = len(fault.instance_path)
        meant = [each for each in members if not any(rules_out(miss, depth) for miss in each)]
        if len(meant) == 1:
            yield from _causes(meant[0], holes)
        else:
            yield _furthest(fault, holes)


def _may_quote_a_secret(path: list[str | int], misses: list[jsonschema_rs.ValidationError]) -> bool:
    value = misses[0].instance
    return (
        isinstance(value, dict | list)
        or (isinstance(value, str) and "://" in value)
        or any(is_secret_name(key) for key in path if isinstance(key, str))
    )


def _furthest(fault: jsonschema_rs.ValidationError, holes: Collection[Path]) -> _Cause:
    """For a union, why the value is none of the members that it got furthest into."""
    misses = _misses(fault, holes)
    path = max((miss.instance_path for miss in misses), key=len)
    return path, [miss for miss in misses if miss.instance_path == path]


def _misses(
    fault: jsonschema_rs.ValidationError, holes: Collection[Path]
) -> list[jsonschema_rs.ValidationError]:
    kinds = jsonschema_rs.ValidationErrorKind
    if not isinstance(fault.kind, kinds.AnyOf | kinds.OneOfNotValid):
        return [fault]
    firsts = (next(_certain(member, holes), None) for member in fault.kind.context)
    inner = [miss for first in firsts if first for miss in _misses(first, holes)]
    return inner or [fault]


def _reasons(misses: list[jsonschema_rs.ValidationError], shape: Shape) -> str:
    return _shorten("; ".join(dict.fromkeys(_reason(miss, shape) for miss in misses)))


def _reason(miss: jsonschema_rs.ValidationError, shape: Shape) -> str:
    kinds = jsonschema_rs.ValidationErrorKind
    if isinstance(miss.kind, kinds.PropertyNames) and isinstance(
        miss.kind.error.kind, kinds.Pattern
    ):
        return (
            f"has a key that {patterns.RULES.get(miss.kind.error.kind.pattern, patterns.ANY_OTHER)}"
        )
    if isinstance(miss.kind, kinds.Pattern):
        such_as = f", such as {to_json(shape.examples[0]).decode()}" if shape.examples else ""
        return patterns.RULES.get(miss.kind.pattern, patterns.ANY_OTHER + such_as)
    is_format = isinstance(miss.kind, kinds.Format)
    example = is_format and _EXAMPLES.get(miss.kind.format)  # type: ignore[attr-defined]
    return f'{miss.message}, such as "{example}"' if example else miss.message


def _shorten(message: str) -> str:
    """The validator quotes the value, which may be a megabyte long; the cause is at the end."""
    return message if len(message) <= 300 else f"{message[:100]} ... {message[-190:]}"
