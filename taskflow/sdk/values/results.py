"""Between what a function returns and its JSON, by its return annotation."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from types import FunctionType, MethodType
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter, ValidationError

from taskflow.core import jsonio
from taskflow.core.errors import InvalidInput
from taskflow.core.tasks.shapes import Shape
from taskflow.sdk.values import encoding
from taskflow.sdk.values.comparison import Change, changes
from taskflow.sdk.values.encoding import Encoded, Form
from taskflow.sdk.values.json_schema import PublishedSchema
from taskflow.sdk.values.signature import resolve, unasked

# Not all callables have a signature, nor all annotations a meaning at run time.
_UNUSABLE = (ValueError, TypeError, PydanticUserError, PydanticUndefinedAnnotation)
_RESULT = ("result",)


class Returns:
    """A return annotation. What it leaves open, or does not fit, comes back as plain JSON.

    Python does not hold a function to its annotation, and a stored result must stay readable.
    """

    def __init__(self, annotation: Any) -> None:
        self._adapter = TypeAdapter[Any](annotation)
        self._adapter.rebuild(raise_errors=True)

    @staticmethod
    def of(function: Callable[..., Any]) -> "Returns":
        """Every step asks this, so the answer for a plain function or a method is kept."""
        plain = function.__func__ if type(function) is MethodType else function
        if type(plain) is not FunctionType:
            return Returns._read(function)
        if not (plain.__annotations__ or vars(plain)):  # Such as a lambda, which is new each time.
            return Returns.annotated(Any)
        return _known.get(plain) or _known.setdefault(plain, Returns._read(function))

    @staticmethod
    def _read(function: Callable[..., Any]) -> "Returns":
        with suppress(*_UNUSABLE):
            annotation = resolve(function, inspect.signature(function).return_annotation, "return")
            return Returns.annotated(annotation)
        return Returns.annotated(Any)

    @staticmethod
    def annotated(annotation: Any) -> "Returns":
        with suppress(*_UNUSABLE):
            # Unions are equal in any order, though they rebuild in theirs.
            return _cached(annotation, repr(annotation))
        return _cached(Any, "")

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        return tuple(self._shape.secret_paths("result"))

    def encode(self, result: Any) -> tuple[bytes, tuple[str, ...]]:
        """A task's result, and the paths in it to mask. Raises `InvalidInput`.

        It is also read as plain JSON, so a model keeps the fields and names that it shows.
        """
        if encoding.is_flat(result) and not self._shape.has_union:
            return jsonio.encode(result, "result"), self.secrets
        return self._encode(result, "shown", "both")

    def encode_step(self, result: Any) -> bytes:
        """A step's result, which only `rebuild` reads. Raises `InvalidInput`."""
        if encoding.is_flat(result) and not self._shape.has_union:
            return jsonio.encode(result, "result")
        return self._encode(result, "exact")[0]

    def rebuild(self, data: bytes) -> Any:
        try:
            return self._adapter.validator.validate_json(data, by_name=True)
        except _UNUSABLE:
            return jsonio.decode(data)

    def fault_in(self, data: bytes) -> str | None:
        """Why it does not fit the annotation, in words that quote no value."""
        try:
            self._adapter.validate_json(data, by_name=True)
        except ValidationError as error:
            fault = error.errors()[0]
            is_own = fault["type"] in ("value_error", "assertion_error")
            reason = "was refused by a validator" if is_own else fault["msg"]
            return str(InvalidInput(reason, *fault["loc"]))[:200]
        except Exception as error:
            return f"its validator raised {type(error).__name__}"
        return None

    def _encode(self, result: Any, *forms: Form) -> tuple[bytes, tuple[str, ...]]:
        if not self._shape.has_union and (plain := encoding.as_plain(result, "result")):
            return self._stored(plain)
        with suppress(RecursionError):  # Encoding names the limit.
            result = encoding.listed(result)
        tries: list[tuple[Encoded, list[Change] | None]] = []
        for form in forms:
            encoded = encoding.encode(result, "result", self._shape, form)
            if (found := self._changes(result, encoded)) == []:
                return self._stored(encoded)
            tries.append((encoded, found))
        if encoded.change and not encoded.change.is_unannotated:
            raise encoded.change.refusal()
        change = None
        for encoded, found in tries:
            if found:
                change = unasked(found, result, self._adapter, self._shape, _RESULT)
                if change is None:
                    return self._stored(encoded)
        if change:
            raise change.refusal()
        return self._stored(tries[0][0])

    def _changes(self, result: Any, encoded: Encoded) -> list[Change] | None:
        """Those in places that are annotated, or None if it does not fit the annotation."""
        try:
            arrived = self._adapter.validate_json(encoded.data, by_name=True)
        except (ValueError, TypeError):
            return None
        found = changes(result, arrived, self._shape, _RESULT)
        return [change for change in found if not change.is_unannotated]

    def _stored(self, encoded: Encoded) -> tuple[bytes, tuple[str, ...]]:
        return encoded.data, (*self.secrets, *encoded.secrets)

    @cached_property
    def _shape(self) -> Shape:
        with suppress(*_UNUSABLE):
            return Shape.of(self._adapter.json_schema(schema_generator=PublishedSchema))
        return encoding.ANYTHING


_known: WeakKeyDictionary[FunctionType, Returns] = WeakKeyDictionary()


@lru_cache(maxsize=1024)
def _cached(annotation: Any, spelling: str) -> Returns:
    return Returns(annotation)
