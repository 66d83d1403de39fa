"""Telling an attempt's steps apart, and storing their results for later attempts.

The first use of a label is stored under the label itself, and each later one under its number.
"""

import asyncio
import hashlib
import re
import threading
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from taskflow.core.errors import InvalidInput, PermanentError
from taskflow.core.requests import MAX_KEY_CHARS
from taskflow.core.tasks.steps import sketch
from taskflow.sdk.handler import saving
from taskflow.sdk.handler.output import STEP
from taskflow.sdk.values.callables import positional_names
from taskflow.sdk.values.results import Returns
from taskflow.store.execution import journal

if TYPE_CHECKING:
    from taskflow.sdk.handler.context import RunningTask


_SEPARATOR = "\x1f"
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


@dataclass(eq=False)
class _Use:
    """One step. It is entered for as long as it is being looked up, run and saved."""

    label: str
    state: "_Label"
    call: partial[Any]
    # The thread and the asyncio task that made it.
    branch: tuple[int, object]
    returns: Returns
    number: int = 0
    started_at: float = 0
    # What the timeline shows of its arguments, as they were before it ran.
    input: str | None = None

    def __enter__(self) -> None:
        self.key_by_number = self.label
        if self.number > 1:
            self.key_by_number += f"{_SEPARATOR}{self.number}"
        self._outer = STEP.set(self.key_by_number)

    def __exit__(self, raised: object, *_: object) -> None:
        if raised:
            self.state.failed = self.number, self.given()
        STEP.reset(self._outer)
        self.state.running.remove(self)

    def start(self) -> Any:
        self.started_at = time.monotonic()
        call = self.call
        if call.args or call.keywords:
            # A secret is known by its name, so an argument that has none is not shown.
            named = zip(positional_names(call.func), call.args, strict=False)
            self.input = sketch(dict(named, **call.keywords))
        return call()

    def given(self) -> str:
        """What the function is given, or has closed over, as it is now."""
        given = [self.call.args, self.call.keywords, getattr(self.call.func, "__defaults__", None)]
        # A function that takes arguments may collect things in these, which a replay would not.
        skipped = (list, dict, set) if self.call.args or self.call.keywords else ()
        for cell in getattr(self.call.func, "__closure__", None) or ():
            with suppress(ValueError):  # It is empty.
                if not isinstance(cell.cell_contents, skipped):
                    given.append(cell.cell_contents)
        try:
            return ascii([getattr(self.call.func, "__self__", None), *given])
        except Exception:
            return ""

    @cached_property
    def arguments(self) -> str:
        """A digest of `given` that another process arrives at too."""
        return hashlib.sha256(_ADDRESS.sub("", self.given()).encode()).hexdigest()[:16]


@dataclass(slots=True)
class _Label:
    uses: int = 0
    running: list[_Use] = field(default_factory=list)
    # The number of the last use and what it was given, if it raised.
    failed: tuple[int, str] | None = None
    # Branches may come in another order next time. So a label's steps go by their arguments once
    # threads have met at it, or an asyncio task other than the handler's own has used it.
    unordered: bool = False
    uses_by_arguments: dict[str, int] = field(default_factory=dict)


class Steps:
    def __init__(self, task: "RunningTask") -> None:
        self._task = task
        self._labels: dict[str, _Label] = {}
        self._lock = threading.Lock()
        self._working = task.suspension.working

    def run(self, label: str, call: partial[Any]) -> Any:
        use = self._begin(label, call)
        with use, self._working:
            self._task.refuse_if_stopped()
            saved = self._read(use) if self._task.claim.resumed else None
            if saved is None:
                saved = self._save(use, use.start())
        return use.returns.rebuild(saved)

    def arun(self, label: str, call: partial[Any]) -> Coroutine[Any, Any, Any]:
        """Numbers the step at once, since `gather` or a task group may start it later."""
        return self._arun(self._begin(label, call))

    async def _arun(self, use: _Use) -> Any:
        with use:
            self._task.refuse_if_stopped()
            saved = await self._aread(use) if self._task.claim.resumed else None
            if saved is None:
                with self._working:
                    saved = await self._asave(use, await use.start())
        return use.returns.rebuild(saved)

    async def _aread(self, use: _Use) -> bytes | None:
        """A label's only use is the same step whatever it is given, in a branch too."""
        suspension, state = self._task.suspension, use.state
        saved = await suspension.in_thread(self._read, use)
        if saved is not None or state.uses > 1:
            return saved
        keys = [key for key in self._task.journal.steps if key.startswith(use.label + _SEPARATOR)]
        if len(keys) == 1 and await suspension.others_stopped() and state.uses == 1:
            return await suspension.in_thread(self._fetch, keys[0])
        return None

    def _begin(self, label: str, call: partial[Any]) -> _Use:
        check_label(label)
        state = self._labels.get(label) or self._labels.setdefault(label, _Label())
        use = _Use(label, state, call, branch(), Returns.of(call.func))
        with self._lock:
            # A handler that tries a failed step again has not moved on to another.
            if state.failed and state.failed[1] == use.given():
                use.number = state.failed[0]
            else:
                use.number = state.uses = state.uses + 1
            state.failed = None
            state.unordered |= use.branch[1] not in (None, self._task.runner)
            for other in state.running.copy():
                state.unordered |= other.branch != use.branch
            state.running.append(use)
        if state.unordered:
            _ = use.arguments  # Before the function can change them.
        return use

    def _read(self, use: _Use) -> bytes | None:
        if not self._task.journal.steps:
            return None
        with self._lock:
            if saved := self._fetch(self._key_by_arguments(use)):
                state = use.state
                state.unordered = True
                state.uses_by_arguments[use.arguments] += 1
                return saved
        return self._fetch(use.key_by_number)

    def _fetch(self, key: str) -> bytes | None:
        task = self._task
        if key not in task.journal.steps:
            return None
        return task.journal.steps[key] or task.store.run(journal.read_step(task.id, key))

    def _save(self, use: _Use, result: Any) -> bytes:
        self._task.store_outputs()
        try:
            saving.save(self._task, step := self._finished(use, result))
        except InvalidInput as error:
            raise _not_stored(use, error) from None
        return step.result

    async def _asave(self, use: _Use, result: Any) -> bytes:
        if self._task.has_outputs:
            # In one thread, so that a cancel cannot come between the outputs and the step.
            return await asyncio.to_thread(self._save, use, result)
        try:
            await saving.asave(self._task, step := self._finished(use, result))
        except InvalidInput as error:
            raise _not_stored(use, error) from None
        return step.result

    def _finished(self, use: _Use, result: Any) -> journal.FinishedStep:
        state, key = use.state, use.key_by_number
        if state.unordered:
            with self._lock:
                key = self._key_by_arguments(use)
                state.uses_by_arguments[use.arguments] += 1
        data = use.returns.encode_step(result)
        entry = {
            "key": key,
            "label": use.label,
            "seconds": int((time.monotonic() - use.started_at) * 1e6) / 1e6,
            "input": use.input,
            "result": sketch(result),
        }
        return journal.FinishedStep(self._task.claim, key, data, to_json(entry))

    def _key_by_arguments(self, use: _Use) -> str:
        earlier = use.state.uses_by_arguments.setdefault(use.arguments, 0)
        return _SEPARATOR.join((use.label, use.arguments, str(earlier + 1)))


def check_label(label: str) -> None:
    if not (isinstance(label, str) and 1 <= len(label) <= MAX_KEY_CHARS):
        raise PermanentError(f"a step's label is 1 to {MAX_KEY_CHARS} characters")


def _not_stored(use: _Use, error: InvalidInput) -> PermanentError:
    """A retry would repeat the step and meet the same refusal."""
    return PermanentError(f"the step {use.label!r} ran but was not stored: {error}")


def branch() -> tuple[int, object]:
    try:
        return threading.get_ident(), asyncio.current_task()
    except RuntimeError:
        return threading.get_ident(), None
