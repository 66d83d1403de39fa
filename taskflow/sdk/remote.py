"""Submitting by name, for tasks whose function the caller does not have."""

import time
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from taskflow.core import jsonio
from taskflow.core.catalog import Catalog, CatalogEntry
from taskflow.core.errors import InvalidInput
from taskflow.core.submission import NewTask, Submission, prepare
from taskflow.sdk.definition import Definition
from taskflow.store import catalog
from taskflow.store.calls import Op

BUILTIN_MODULE = "taskflow.builtin"

_FRESH_SECONDS = 5


@cache
def builtin_entries() -> list[CatalogEntry]:
    """The built-ins are in every catalogue, whether or not a worker has published them."""
    definitions: Mapping[str, Definition] = import_module(BUILTIN_MODULE).app.definitions
    return [definition.entry for definition in definitions.values()]


def by_name(name: str, payload: Any, fields: Mapping[str, Any]) -> Submission:
    """The catalogue judges JSON, so models and datetimes in the payload become that first."""
    plain = {} if payload is None else jsonio.decode(jsonio.encode(payload, "payload"))
    return Submission.parse({**fields, "type": name, "payload": plain})


class KnownTasks:
    """An app's own tasks, those that workers have published, and the built-ins."""

    def __init__(self, definitions: Mapping[str, Definition]) -> None:
        self._definitions = definitions
        self._catalog = Catalog([])
        self._stale_at = 0.0

    def prepare(self, submission: Submission, allow_unknown: bool = False) -> Op[NewTask]:
        """Only the store's present catalogue refuses a task, never a remembered one."""
        if time.monotonic() < self._stale_at:
            try:
                return prepare(submission, self._catalog)
            except InvalidInput:
                pass
        return prepare(submission, (yield from self.refresh()), allow_unknown)

    def refresh(self) -> Op[Catalog]:
        own = [definition.entry for definition in self._definitions.values()]
        published = yield from catalog.entries()
        self._catalog = Catalog([*own, *published, *builtin_entries()])
        self._stale_at = time.monotonic() + _FRESH_SECONDS
        return self._catalog
