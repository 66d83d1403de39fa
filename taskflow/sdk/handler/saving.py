"""Storing the steps that a process's handlers finish at about the same time, in one script.

A round trip and a sync to disk cost far more than a step's bookkeeping. So steps that finish while
a script is under way go together in the next, and a step that is alone waits for nobody.
"""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from taskflow.core.bounds import SCRIPT_BYTES
from taskflow.core.errors import StoreUnavailable
from taskflow.sdk.handler.room import patiently
from taskflow.store import Store
from taskflow.store.execution import journal
from taskflow.store.execution.journal import FinishedStep

if TYPE_CHECKING:
    from taskflow.sdk.handler.context import RunningTask

_MOST_TOGETHER = 128
_LARGEST_BYTES = SCRIPT_BYTES // _MOST_TOGETHER


def save(task: "RunningTask", step: FinishedStep) -> None:
    """Raises as `journal.save_step` does, once there is no time left to wait out an outage."""
    if len(step.result) > _LARGEST_BYTES or not _line_of(task.store).save(task.store, step):
        _save_alone(task, step)


async def asave(task: "RunningTask", step: FinishedStep) -> None:
    if len(step.result) > _LARGEST_BYTES or not await _line_of(task.store).asave(task.store, step):
        await asyncio.to_thread(_save_alone, task, step)


def _save_alone(task: "RunningTask", step: FinishedStep) -> None:
    """By itself, a step learns why it was refused, and waits as long as its own attempt can."""
    alone = journal.save_step(step.claim, step.key, step.result, step.entry)
    task.store.run(patiently(alone, task, also=(StoreUnavailable,)))


@dataclass(slots=True)
class _Place:
    step: FinishedStep
    wake: Callable[[], object]
    is_stored: bool = False


class _Line:
    def __init__(self) -> None:
        # Those that are being sent, and then those that wait.
        self._places: list[_Place] = []
        self._answered: list[_Place] = []
        self._lock = threading.Lock()
        self._sender = ThreadPoolExecutor(1, "taskflow-steps")

    def save(self, store: Store, step: FinishedStep) -> bool:
        answered = threading.Lock()
        answered.acquire()
        place = _Place(step, answered.release)
        if self._join(place) and self._send(store):
            self._sender.submit(self._send_all, store)
        answered.acquire()
        return place.is_stored

    async def asave(self, store: Store, step: FinishedStep) -> bool:
        answered = asyncio.Event()
        place = _Place(step, partial(_set, asyncio.get_running_loop(), answered))
        if self._join(place):
            self._sender.submit(self._send_all, store)
        await answered.wait()
        return place.is_stored

    def _join(self, place: _Place) -> bool:
        """Whether nobody was sending, so that the caller must see to it."""
        with self._lock:
            self._places.append(place)
            return len(self._places) == 1

    def _send_all(self, store: Store) -> None:
        while self._send(store):
            pass

    def _send(self, store: Store) -> bool:
        """Sends the first in the line, and says whether others wait.

        Handlers that go on take the GIL, so those are woken only once the others have been sent.
        """
        sent = self._places[:_MOST_TOGETHER]
        try:
            steps = [place.step for place in sent]
            answers = store.run(journal.save_steps(steps, lambda _: self._wake()))
            for place, is_stored in zip(sent, answers, strict=True):
                place.is_stored = is_stored
        except Exception:  # It may be the fault of one step, so each now goes alone.
            pass
        except BaseException:  # A signal has interrupted this handler, but the line must move on.
            self._sender.submit(self._send_all, store)
            raise
        with self._lock:
            del self._places[: len(sent)]
            self._answered += sent
            others_wait = bool(self._places)
        if not others_wait:
            self._wake()
        return others_wait

    def _wake(self) -> None:
        with self._lock:
            answered, self._answered = self._answered, []
        for place in answered:
            place.wake()


def _set(loop: asyncio.AbstractEventLoop, event: asyncio.Event) -> None:
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(event.set)


def _line_of(store: Store) -> _Line:
    return _lines.get(store) or _lines.setdefault(store, _Line())


_lines: WeakKeyDictionary[Store, _Line] = WeakKeyDictionary()

if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_lines.clear)
