"""Following a JSON Schema alongside a value."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

Schema = Mapping[str, Any]
Path = tuple[str | int, ...]

_MOST_PATHS = 64
_FIT_FOR_A_PATH = re.compile(r"[^\s.]{1,64}")


class Shape:
    """What may stand at one place in a value: any of `schemas`, whose references `root` holds."""

    def __init__(self, schemas: Iterable[Schema | bool], root: Schema) -> None:
        self.root = root
        # The alternatives, with references followed.
        self.branches: list[Schema] = []
        self.is_secret = False
        self.examples: list[Any] = []
        self._children: dict[str | int | None, Shape] = {}
        unseen, seen = list(schemas), set()
        while unseen:
            schema = unseen.pop(0)
            if schema is False or id(schema) in seen:
                continue
            seen.add(id(schema))
            schema = {} if schema is True else schema
            self.is_secret |= bool(schema.get("writeOnly"))
            self.examples += schema.get("examples", ())
            if "$ref" in schema:
                unseen.append(root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}))
            elif members := schema.get("anyOf") or schema.get("oneOf"):
                unseen += members
            else:
                self.branches.append(schema)

    @classmethod
    def of(cls, schema: Schema) -> "Shape":
        return cls([schema], schema)

    @cached_property
    def is_open(self) -> bool:
        """Anything fits, as under `Any`, so nothing says how to rebuild a value."""
        return any(not branch.keys() & {"type", "enum", "const"} for branch in self.branches)

    @cached_property
    def names(self) -> set[str]:
        return {name for branch in self.branches for name in branch.get("properties", ())}

    @cached_property
    def titles(self) -> set[str]:
        return {branch["title"] for branch in self.branches if "title" in branch}

    def count(self, keyword: str, value: Any) -> int:
        return sum(branch.get(keyword) == value for branch in self.branches)

    def at(self, key: str | int) -> "Shape":
        """The shape of an object's field or of a list's item."""
        if isinstance(key, int):
            key = min(key, self._tuple_length)
        known = key if isinstance(key, int) or key in self.names else None
        if known not in self._children:
            inner = [schema for branch in self.branches for schema in _inner(branch, known)]
            self._children[known] = Shape([True] * self.is_open + inner, self.root)
        return self._children[known]

    @cached_property
    def has_union(self) -> bool:
        """Whether, here or deeper, one JSON value might stand for values of several types."""
        return any(len(shape.branches) - shape.count("type", "null") > 1 for shape in self._all())

    def secret_paths(self, label: str) -> list[str]:
        """Where secrets lie. A type that holds both a secret and itself is masked whole."""
        return list(redact_paths(self._secrets((label,), frozenset())))

    def _secrets(self, path: Path, above: frozenset[int]) -> Iterator[Path]:
        if self.is_secret:
            yield path
        elif any(shape.is_secret for shape in self._all()):
            if above & self._containers:
                yield path
                return
            for key, shape in self._members():
                yield from shape._secrets((*path, key), above | self._containers)

    def _all(self) -> Iterator["Shape"]:
        seen: set[frozenset[int]] = set()
        unseen = [self]
        while unseen:
            shape = unseen.pop()
            yield shape
            if shape._containers and shape._containers not in seen:
                seen.add(shape._containers)
                unseen += (member for _, member in shape._members())

    def _members(self) -> Iterator[tuple[str | int, "Shape"]]:
        keys: list[str | int] = [*sorted(self.names), "*", *range(self._tuple_length + 1)]
        return ((key, self.at(key)) for key in keys)

    @cached_property
    def _containers(self) -> frozenset[int]:
        return frozenset(id(b) for b in self.branches if b.get("type") in ("object", "array"))

    @cached_property
    def _tuple_length(self) -> int:
        return max((len(branch.get("prefixItems", ())) for branch in self.branches), default=0)


def redact_paths(places: Iterable[Path]) -> tuple[str, ...]:
    """Places as the paths of a task's `redact`. Too many give way to the fields that hold them."""
    paths = {
        tuple(
            key if _FIT_FOR_A_PATH.fullmatch(key) else "*" for key in place if isinstance(key, str)
        )
        for place in places
    }
    while len(paths) > _MOST_PATHS:
        longest = max(map(len, paths))
        paths = {path[: longest - 1] for path in paths}
    return tuple(sorted(".".join(path) for path in paths))


def _inner(branch: Schema, key: str | int | None) -> list[Schema | bool]:
    """`key` is None for a field that no branch names."""
    if isinstance(key, int):
        if branch.get("type") != "array":
            return []
        return branch.get("prefixItems", [])[key : key + 1] or [branch.get("items", False)]
    if key in branch.get("properties", ()):
        return [branch["properties"][key]]
    return [
        *branch.get("patternProperties", {}).values(),
        branch.get("additionalProperties", False),
    ]
