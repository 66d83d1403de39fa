"""JSON that comes back exactly as it went in, within the stated limits."""

import io
import math
from typing import Any

import pydantic_core

from taskflow.core.bounds import MAX_INTEGER_DIGITS, MAX_JSON_DEPTH, MAX_VALUE_BYTES
from taskflow.core.errors import InvalidInput, TooLarge

_INTEGER_CEILING = 10**MAX_INTEGER_DIGITS
_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_LONGEST_DIGITS = b"0" * MAX_INTEGER_DIGITS


def decode(data: bytes | str) -> Any:
    try:
        return pydantic_core.from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInput(f"not valid JSON: {error}") from None


def encode(value: Any, label: str) -> bytes:
    """Encode a payload or a result, which `label` names in errors."""
    try:
        data = pydantic_core.to_json(value, inf_nan_mode="constants")
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"cannot be sent as JSON: {error}", label) from None
    if len(data) > MAX_VALUE_BYTES:
        raise TooLarge(f"is {len(data):,} bytes; the limit is {MAX_VALUE_BYTES:,}", label)
    # The encoder takes an open file for a list of its lines.
    if (data.count(b'["') or data.count(b"[]")) and _holds_a_file(value):
        raise InvalidInput("cannot be sent as JSON: it holds an open file", label)
    if _may_break_a_limit(data):
        try:
            _check(pydantic_core.from_json(data), (label,))
        except InvalidInput:
            raise
        except ValueError as error:  # The parser's own limits are wider than ours.
            raise InvalidInput(
                f"is nested too deep or has too long a number: {error}", label
            ) from None
    return data


def _holds_a_file(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return any(_holds_a_file(item) for item in items if not isinstance(item, str | int | float))
    return isinstance(value, io.IOBase)


def _may_break_a_limit(data: bytes) -> bool:
    """Clears most values without walking them. On short bytes, `count` is quicker than `in`."""
    return (
        (len(data) > MAX_INTEGER_DIGITS and _LONGEST_DIGITS in data.translate(_DIGITS_TO_ZEROS))
        or data.count(b"[") + data.count(b"{") > MAX_JSON_DEPTH
        or data.count(b"NaN") > 0
        or data.count(b"Infinity") > 0
    )


def _check(value: Any, path: tuple[str | int, ...]) -> None:
    if isinstance(value, dict | list):
        if len(path) > MAX_JSON_DEPTH:
            raise InvalidInput(f"is nested more than {MAX_JSON_DEPTH} deep", path[0])
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, str):
                _check(item, (*path, key))
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(f"JSON has no {value}", *path)
    elif isinstance(value, int) and abs(value) >= _INTEGER_CEILING:
        raise InvalidInput(f"has more than {MAX_INTEGER_DIGITS:,} digits", *path)
