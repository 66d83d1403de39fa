"""Between a function's arguments and their JSON, by its annotations."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, NotRequired, Union, get_args, get_origin, get_type_hints

import jsonschema_rs
from pydantic import (
    Field,
    PydanticUndefinedAnnotation,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
)
from pydantic.fields import FieldInfo
from pydantic_core import to_json
from typing_extensions import TypedDict

from taskflow.core import jsonio
from taskflow.core.errors import InvalidInput, first_fault
from taskflow.core.masking import Mask
from taskflow.core.tasks.shapes import Path, Shape
from taskflow.core.tasks.validation import Validator
from taskflow.sdk.values import callables, encoding
from taskflow.sdk.values.comparison import Change, changes
from taskflow.sdk.values.encoding import Encoded
from taskflow.sdk.values.json_schema import PublishedSchema


class Signature:
    """A handler's parameters. Raises `InvalidInput` for one that JSON cannot carry."""

    # The parameters that take any value of one scalar type.
    _scalars: dict[str, type] | None = None
    # Those whose absence is for the validators to judge.
    _needed: set[str]

    def __init__(self, function: Callable[..., Any]) -> None:
        fields: dict[str, Any] = {}
        others: dict[str, Any] = {"closed": True}
        self._positions: list[str] = []
        # That of `**kwargs` is under None.
        self._annotations: dict[str | None, Any] = {}
        self._scalars, self._needed = {}, set()
        self._adapters: dict[str | None, TypeAdapter[Any]] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.POSITIONAL_ONLY):
                raise InvalidInput(
                    "arguments travel by name, so it cannot be positional only", name
                )
            annotation = resolve(function, parameter.annotation, name)
            if hasattr(annotation, "_meta") and hasattr(annotation, "DoesNotExist"):
                raise InvalidInput(f"a {annotation.__name__} {encoding.MODEL_ADVICE}", name)
            if parameter.kind is parameter.VAR_KEYWORD:
                others = {"extra_items": annotation}
                self._annotations[None] = annotation
                continue
            self._annotations[name] = annotation
            fields[name] = _field(annotation, parameter.default)
            has_rules = (
                isinstance(parameter.default, FieldInfo) or get_origin(annotation) is Annotated
            )
            if annotation in (str, int, float, bool) and not has_rules:
                self._scalars[name] = annotation
            if has_rules or parameter.default is parameter.empty:
                self._needed.add(name)
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                self._positions.append(name)
        self._adopt(TypedDict("Payload", fields, **others))  # type: ignore[operator]
        del self.schema["title"]

    def name_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The payload of a call."""
        if len(args) > len(self._positions):
            raise InvalidInput(
                f"takes {len(self._positions)} positional arguments, not {len(args)}", "payload"
            )
        named = dict(zip(self._positions, args, strict=False))
        if not kwargs:
            return named
        if repeated := named.keys() & kwargs.keys():
            raise InvalidInput("was given twice", "payload", min(repeated))
        return named | kwargs

    @functools.cached_property
    def validator(self) -> Validator:
        """What the REST API judges by."""
        return Validator.of(self.schema)

    def encode(self, arguments: dict[str, Any], redact: Sequence[str]) -> Encoded:
        """A payload that the REST API would accept, and that rebuilds as these arguments."""
        if self._fit_by_type(arguments):
            return Encoded(jsonio.encode(arguments, "payload"), arguments)
        validator = self.validator
        plain = encoding.as_plain(arguments, "payload")
        encoded = plain or encoding.encode(arguments, "payload", validator.shape)
        if encoded.change:
            raise encoded.change.refusal()
        arrived = self.rebuild(
            encoded.data, [*redact, *encoded.secrets] if encoded.secrets else redact
        )
        if not validator.fits(encoded.values):
            raise validator.explain(encoded.values, bool(redact or encoded.secrets))
        if plain and (not validator.shape.has_union or arrived == arguments):
            return encoded
        if change := self._change(arguments, arrived):
            raise change.refusal()
        return encoded

    def encode_around(
        self, arguments: Any, holes: Collection[Path], redact: Sequence[str]
    ) -> Encoded:
        """`encode`, for arguments that have None at the `holes`, where values are yet to come."""
        encoded = encoding.encode(arguments, "payload", self.validator.shape)
        if encoded.change:
            raise encoded.change.refusal()
        redact = [*redact, *encoded.secrets]
        if not self.validator.fits(encoded.values, holes):
            raise self.validator.explain(encoded.values, bool(redact), holes)
        # The annotations can judge only the arguments that are whole.
        incomplete, arrived = {hole[:1] for hole in holes}, {}
        for name in arguments if self._annotations and () not in incomplete else ():
            if (name,) not in incomplete:
                data = to_json(encoded.values[name])
                try:
                    arrived[name] = self._adapter(name).validate_json(data, by_name=True)
                except ValidationError as error:
                    fault = first_fault(error).within("payload", name)
                    raise Mask(encoded.data, redact).fault(fault) from None
        if arrived and (change := self._change(arguments, arrived)):
            raise change.refusal()
        return encoded

    def rebuild(self, payload: bytes, redact: Sequence[str] = ()) -> dict[str, Any]:
        """The keyword arguments that a payload stands for."""
        try:
            # A field whose alias is a path into other data can only be written by its name.
            arguments: dict[str, Any] = self._validate(payload, by_name=True)
        except ValidationError as error:
            fault = first_fault(error)
        else:
            return arguments
        # A validator's own message may quote the value.
        raise Mask(payload, redact).fault(fault.within("payload"))

    def _fit_by_type(self, arguments: dict[str, Any]) -> bool:
        """Whether their types alone show that they fit, and will arrive as they are."""
        if not (scalars := self._scalars):
            return False
        for name, value in arguments.items():
            if scalars.get(name) is not type(value):
                return False
        return self._needed.issubset(arguments)

    def _adopt(self, payload_type: Any) -> TypeAdapter[Any]:
        try:
            adapter = TypeAdapter[Any](payload_type)
            adapter.rebuild(raise_errors=True)
            self.schema = adapter.json_schema(schema_generator=PublishedSchema)
        except (PydanticUserError, PydanticUndefinedAnnotation) as error:
            cause = error.message.partition(". ")[0]
            raise InvalidInput(f"an argument's type cannot travel as JSON: {cause}") from None
        _check_patterns(self.schema)
        self._validate = adapter.validator.validate_json
        return adapter

    def _change(self, sent: dict[str, Any], arrived: dict[str, Any]) -> Change | None:
        for name, value in sent.items():
            if name in arrived:
                shape, path = self.validator.shape.at(name), ("payload", name)
                found = list(changes(value, arrived[name], shape, path))
                if found and (change := unasked(found, value, self._adapter(name), shape, path)):
                    return change
        return None

    def _adapter(self, name: str) -> TypeAdapter[Any]:
        key = name if name in self._annotations else None
        if key not in self._adapters:
            self._adapters[key] = TypeAdapter(self._annotations[key])
        return self._adapters[key]


def unasked(
    found: Sequence[Change], sent: Any, adapter: TypeAdapter[Any], shape: Shape, path: Path
) -> Change | None:
    """The first change that is the journey's doing. Others an annotation makes with no JSON too.

    It asks for a model to be made of a dict, say, or for a validator to strip a string.
    """
    try:
        expected = adapter.validate_python(encoding.snapshot(sent), by_name=True)
    except ValidationError:
        return None  # It is not of the annotated type, so its JSON form is what was meant.
    asked = {change.path for change in changes(sent, expected, shape, path)}
    return next((change for change in found if change.path not in asked), None)


def resolve(function: Callable[..., Any], annotation: Any, name: str) -> Any:
    """One annotation at a time, so that a return type imported only for mypy does no harm."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={name: annotation})
    namespace = getattr(callables.innermost(function), "__globals__", {})
    try:
        return get_type_hints(holder, namespace, include_extras=True)[name]
    except (NameError, AttributeError, SyntaxError, TypeError) as error:
        raise InvalidInput(f"its annotation must exist at run time: {error}", name) from None


def _check_patterns(schema: dict[str, Any]) -> None:
    """Python knows regular expressions that the catalogue's validator does not."""
    if "'pattern" in str(schema):
        try:
            jsonschema_rs.validator_for(schema)
        except jsonschema_rs.ValidationError as error:
            raise InvalidInput(f"JSON Schema cannot express it: {error.message}") from None


def _field(annotation: Any, default: Any) -> Any:
    if default is inspect.Parameter.empty:
        return annotation
    if isinstance(default, FieldInfo):
        return Annotated[annotation, default]
    if default is None and not _allows_none(annotation):
        annotation = annotation | None
    # The function applies its own default. The schema only shows it, if JSON can.
    with suppress(InvalidInput):
        shown = encoding.encode(default, "default")
        if not shown.secrets:
            annotation = Annotated[annotation, Field(json_schema_extra={"default": shown.values})]
    return NotRequired[annotation]


def _allows_none(annotation: Any) -> bool:
    """A second union with None would bury the field's description inside the schema's `anyOf`."""
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    is_union = get_origin(annotation) in (Union, UnionType)
    return annotation is Any or (is_union and NoneType in get_args(annotation))
