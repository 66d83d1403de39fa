"""Which tasks to list, count or act on. REST, the SDK, the CLI and the dashboard all use these."""

import re
from collections.abc import Callable
from typing import Annotated, Any

import pydantic_core
from pydantic import BeforeValidator, Field, StringConstraints

from taskflow.core.masking import MASK, Mask
from taskflow.core.names import ShortName, TaskId, TaskName
from taskflow.core.requests import AnyCasePriority, Key, Meta, Moment, Request
from taskflow.core.tasks.models import Record, Status, TaskSummary, WaitingFor

MAX_SEARCH_CHARS = 1000

# JSON's strings, of which the last may be cut off, and the space between its other parts.
_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]|\\.)*"?)|\s+')


def _split(value: Any) -> Any:
    values = [value] if isinstance(value, str) else value or []
    if not isinstance(values, list | tuple):
        return values
    return [part for each in values for part in str(each).split(",")]


class Conditions(Request):
    """Each must hold. Times include their ends."""

    name: TaskName | None = None
    """Exactly this task name."""
    type: TaskName | None = None
    """A name, a type as sent, or the part of a name before its dot."""
    queue: ShortName | None = None
    priority: AnyCasePriority | None = None
    since: Moment | None = None
    """Created then or later."""
    until: Moment | None = None
    finished_since: Moment | None = None
    """Completed, failed or cancelled then or later."""
    finished_until: Moment | None = None
    parent: TaskId | None = None
    """The durable function that called them."""
    limited_by: TaskName | None = None
    """Pending and running tasks that count against this limit, their own or a shared one."""
    key: Key | None = None
    fair_key: Key | None = None
    group: Annotated[str, StringConstraints(min_length=1, max_length=200)] | None = None
    """Only the dead letters of this failure group."""
    q: Annotated[str, StringConstraints(min_length=1, max_length=MAX_SEARCH_CHARS)] | None = None
    """Text in the id, name, `meta`, payload or error. Only ASCII letters match in either case."""


class StatusConditions(Conditions):
    status: Status | None = None
    waiting_for: Annotated[list[WaitingFor], BeforeValidator(_split)] = Field(default=[])
    """Pending tasks that wait for any of these. Commas may separate them."""


class Filter(StatusConditions):
    meta: Meta | None = None

    @property
    def given(self) -> set[str]:
        return {name for name, value in self if value}

    @property
    def only_status(self) -> Status | None:
        """The status that every match has, if the filter decides that."""
        return self.status or ("failed" if self.group else "pending" if self.waiting_for else None)

    @property
    def may_be_masked(self) -> bool:
        """Whether it asks for something that a task may hold, but not show."""
        return bool(self.meta or self.key or self.fair_key or self.q)

    def with_status(self, status: Status) -> "Filter":
        return self.model_copy(update={"status": status})

    def meta_as_stored(self) -> list[str]:
        return [_inside_json({key: value}) for key, value in (self.meta or {}).items()]

    def texts_as_stored(self) -> list[str]:
        """The ways in which `q` may stand in compact JSON, which a search does not decode.

        It may be a part of one string, or be copied from spaced JSON, from outside a string or from
        inside one. Lists show an id as `…` and its end.
        """
        text = (self.q or "").strip().removeprefix("…") or self.q or ""
        ways = [_inside_json(text)]
        if re.search(r'[]["{}]', text):
            ways += [_compact(text), _compact(f'"{text}')[1:]]
        return list(dict.fromkeys(way.encode().lower().decode() for way in ways))

    def confirms(
        self, task: TaskSummary, mask: Mask, masked_payload: Callable[[], Any] = dict
    ) -> bool:
        """Whether a task that holds what is asked for shows it too. A mask matches nothing."""
        if any(task.meta.get(key) != value for key, value in (self.meta or {}).items()):
            return False
        for name, value in (("key", self.key), ("fair_key", self.fair_key)):
            if value and mask.value(value, name) != value:
                return False
        if not self.q:
            return True
        error = task.error and {"type": task.error.type, "message": task.error.message}
        shown = (task.task_id, task.name, task.meta, masked_payload(), error)
        parts = pydantic_core.to_json(shown).lower().decode().split(MASK)
        return any(text in part for text in self.texts_as_stored() for part in parts)

    def for_audit(self) -> str:
        """Without the values that may be secret."""
        shown = self.model_dump(mode="json", exclude_defaults=True)
        return pydantic_core.to_json(Mask().value(shown)).decode()


class Count(Record):
    count: int


def _inside_json(value: object) -> str:
    """The inside of a JSON string or object."""
    return pydantic_core.to_json(value).decode()[1:-1]


def _compact(text: str) -> str:
    return _STRING_OR_SPACE.sub(lambda found: found[1] or "", text)
