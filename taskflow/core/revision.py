"""Editing a dead letter's payload before it is retried."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from taskflow.core import jsonio
from taskflow.core.catalog import CALLBACK, SELECTORS, Catalog, CatalogEntry
from taskflow.core.errors import InvalidInput, UnknownTask
from taskflow.core.masking import restore_credentials
from taskflow.core.models import Task
from taskflow.core.submission import fill_key


class Revision(NamedTuple):
    payload: bytes
    # None keeps the task's key.
    key: str | None = None


def revise(task: Task, stored: Any, edit: dict[str, Any], catalog: Catalog) -> Revision:
    """What to store, given an edit of the masked payload. `stored` is the real one."""
    before = stored if isinstance(stored, dict) else {}  # A damaged payload is kept as text.
    after = restore_credentials(edit, stored)
    encoded = jsonio.encode(after, "payload")
    if task.name == CALLBACK and after.get("state") != before.get("state"):
        raise InvalidInput("a callback tells what happened; only its url can change", "payload")
    try:
        match = catalog.match(task.type if after.keys() & SELECTORS else task.name, after)
    except UnknownTask:
        if catalog.get(task.name):
            raise
        return Revision(encoded)
    # The store keeps which task runs, and which field of the payload named it.
    if match.entry.name != task.name or (match.selector and match.selector not in stored):
        reason = f"a retry runs {task.name} again; submit a new task to change the action"
        raise InvalidInput(reason, "payload")
    is_filled = _came_from_template(task.key, match.entry, before)
    return Revision(encoded, fill_key(match.entry, after) if is_filled else None)


def _came_from_template(key: str | None, entry: CatalogEntry, payload: Mapping[str, Any]) -> bool:
    try:
        return bool(entry.key) and (key or "") == fill_key(entry, payload)
    except InvalidInput:
        return False
