"""What a handler can see of, and do to, the attempt that it is running."""

import asyncio
import math
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from taskflow.core.errors import AttemptRevoked, InvalidInput, StoreUnavailable, TaskflowError
from taskflow.core.masking import Mask
from taskflow.core.tasks.limits import MAX_RATE
from taskflow.core.tasks.models import LogLine, Progress
from taskflow.sdk.handler.durable import Durable
from taskflow.sdk.handler.output import as_output
from taskflow.sdk.handler.progress import ProgressBuffer
from taskflow.sdk.handler.retrying import is_final
from taskflow.sdk.handler.room import patiently
from taskflow.sdk.handler.suspension import Suspension
from taskflow.sdk.handler.upstream import Upstream
from taskflow.store import Store
from taskflow.store.calls import Op
from taskflow.store.execution import claims, journal
from taskflow.store.execution.journal import Journal, Origin
from taskflow.store.tasks.streams import Output

if TYPE_CHECKING:
    from taskflow.sdk.definition import Definition

T = TypeVar("T")

CURRENT: ContextVar["RunningTask | None"] = ContextVar("taskflow_task", default=None)
# Stands in while a task's function is called like any other. Only `current_task` looks here.
DIRECT: ContextVar["RunningTask | None"] = ContextVar("taskflow_direct_call", default=None)

_opening = threading.Lock()


class RunningTask(Durable):
    """One attempt of a task. Workers make one for every task, so it starts with nearly nothing."""

    __slots__ = (
        "_buffer",
        "_cancelled",
        "_journal",
        "_origin",
        "_suspension",
        "_upstream",
        "claim",
        "closed",
        "deadline",
        "definition",
        "runner",
        "store",
    )

    def __init__(self, store: Store, claim: claims.Claim, deadline: float = 0) -> None:
        """`deadline` is its timeout on the monotonic clock. Without one, it waits for nothing."""
        self.store = store
        self.claim = claim
        self.deadline = deadline
        self.definition: Definition | None = None
        self.closed = False
        self._cancelled = False
        # The id of the thread, or the asyncio task, that runs the handler itself.
        self.runner: object = None
        self._steps = self._waits = None
        self._journal: Journal | None = None
        self._origin: Origin | None = None
        self._suspension: Suspension | None = None
        self._buffer: ProgressBuffer | None = None
        self._upstream: Upstream | None = None

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def name(self) -> str:
        return self.claim.name

    @property
    def attempt(self) -> int:
        """Counts from 1."""
        return self.claim.attempt

    @property
    def will_retry(self) -> bool:
        """Whether another attempt would follow the exception being handled, or an ordinary one."""
        error = sys.exception()
        if error is not None and self.definition and is_final(self.definition, error):
            return False
        return self.claim.retries < self.claim.max_retries

    @property
    def scheduled_for(self) -> datetime | None:
        """When a scheduled or delayed task was due. It is the same in every attempt."""
        return self.claim.scheduled_for

    @property
    def cancelled(self) -> bool:
        """The attempt was cancelled, timed out or lost its worker. Its result will be ignored."""
        return self._cancelled or (self._buffer is not None and self._buffer.revoked)

    @cancelled.setter
    def cancelled(self, value: bool) -> None:
        self._cancelled = value

    @property
    def elements(self) -> Sequence["RunningTask"]:
        """In a batch handler, the attempt of each element, in the order of its list."""
        return [self]

    @property
    def mask(self) -> Mask:
        """Whatever the attempt says goes through this."""
        return self.claim.mask

    @property
    def upstream(self) -> Upstream:
        if self._upstream is None:
            self._upstream = Upstream(self.store, self.id)
        return self._upstream

    def progress(self, fraction: float, note: str | None = None) -> None:
        """Say how far the work is, from 0 to 1. Cheap enough for a tight loop."""
        if not 0 <= fraction <= 1:
            raise InvalidInput(f"must be from 0 to 1, not {fraction!r}", "progress")
        if note is not None:
            note = note.encode(errors="replace").decode()
        self.post(Progress.model_construct(fraction=float(fraction), note=note))

    def emit(self, value: Any) -> None:
        """Send a value to whoever streams this task. It waits only if the store has fallen behind.

        A replay leaves out what an earlier run has emitted.
        """
        if full := self._post_output(value):
            full.flush(self)

    async def aemit(self, value: Any) -> None:
        if full := self._post_output(value):
            await asyncio.to_thread(full.flush, self)

    def report_cost(self, actual: float) -> None:
        """Correct how much of its `rate` this attempt has used. The last report counts."""
        self.store.run(self._cost_correction(actual))

    async def areport_cost(self, actual: float) -> None:
        await asyncio.to_thread(self.report_cost, actual)

    @property
    def meta(self) -> Mapping[str, str]:
        return self._read_origin().meta

    @property
    def created_at(self) -> datetime:
        return self._read_origin().created_at

    @property
    def journal(self) -> Journal:
        """What earlier runs have saved."""
        if self._journal is None:
            earlier = self.store.run(journal.read(self.id)) if self.claim.resumed else Journal()
            self._journal = earlier
        return self._journal

    @property
    def suspension(self) -> Suspension:
        if self._suspension is None:
            new = Suspension(self.runner, self.deadline, lambda each: each.get(CURRENT) is self)
            with _opening:
                self._suspension = self._suspension or new
        return self._suspension

    @property
    def awaited(self) -> Sequence[str]:
        """The waits for which the attempt has been suspended, if it has."""
        return self._suspension.waits if self._suspension else ()

    def refuse_if_stopped(self) -> None:
        if self.cancelled:
            raise AttemptRevoked(f"this attempt of {self.id} was revoked, and may not start steps")
        if self._suspension and self._suspension.waits:
            self._suspension.refuse_if_unwinding()

    def fenced(self, operation: Callable[[claims.Claim], Op[T]]) -> Op[T]:
        """An operation that the store refuses once the claim that it is given has been revoked."""
        return operation(self.claim)

    def post(self, item: Output | Progress | LogLine) -> None:
        """Send something to the store in the background."""
        if self._buffer is None:
            with _opening:
                self._buffer = self._buffer or ProgressBuffer(self.store, self.claim, self.mask)
        self._buffer.add(item)

    @property
    def has_outputs(self) -> bool:
        """Whether any are still to be stored."""
        return self._buffer is not None and self._buffer.has_outputs

    def store_outputs(self) -> None:
        """Before a step is saved, since no replay will emit its outputs again."""
        if self._buffer and self.has_outputs:
            self._buffer.flush(self)

    def close(self) -> None:
        """End the attempt, once its outputs, progress and log lines are stored."""
        self.closed = True
        for buffer in self._buffers():
            buffer.close(self)

    async def aclose(self) -> None:
        self.closed = True
        if self._buffers():
            await asyncio.to_thread(self.close)

    def _post_output(self, value: Any) -> ProgressBuffer | None:
        """Gives the buffer if it is full."""
        output = as_output(value)
        # A `finally` that a suspension passes through has its say when the handler really ends.
        if output.step or not self.awaited:
            self.post(output)
        return self._buffer if self._buffer and self._buffer.is_full else None

    def _buffers(self) -> list[ProgressBuffer]:
        return [self._buffer] if self._buffer else []

    def _cost_correction(self, actual: float) -> Op[None]:
        # The work is done, so it is worth waiting out an outage to record that.
        correction = claims.report_cost(self.claim, whole_cost(actual))
        return patiently(correction, self, also=(StoreUnavailable,))

    def _read_origin(self) -> Origin:
        self._origin = self._origin or self.store.run(journal.origin(self.id))
        return self._origin


def whole_cost(actual: float) -> int:
    is_number = isinstance(actual, int | float) and not isinstance(actual, bool)
    if not (is_number and 0 <= actual <= MAX_RATE):
        raise InvalidInput(f"must be a number from 0 to {MAX_RATE:,}, not {actual!r:.40}", "cost")
    return math.ceil(actual)


def running_task() -> RunningTask | None:
    """The caller's attempt, if any. Work that outlives a finished handler belongs to none."""
    task = CURRENT.get()
    return None if task is None or (task.closed and not task.cancelled) else task


def current_task() -> RunningTask:
    """The attempt that the calling handler is running."""
    if task := running_task() or DIRECT.get():
        return task
    raise TaskflowError("current_task() works only in a handler, or in what a handler calls")
