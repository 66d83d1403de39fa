"""Ending an attempt that has nothing left to do but wait.

A thread is unwound at once, by an exception. A coroutine only stops, so that the branches beside it
can finish their steps and begin their own waits; the handler is cancelled when all have stopped.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from typing import Any, NoReturn, TypeVar

from taskflow.core.errors import PermanentError
from taskflow.sdk.handler.branches import Branch, Branches
from taskflow.sdk.handler.turns import SETTLING_ROUNDS, Turns

T = TypeVar("T")

# How long a branch that is busy outside any step delays the end. A heartbeat would never stop.
_GRACE_SECONDS = 10
_SPARE_SECONDS = 1
_POLL_SECONDS = 0.002
_LONGEST_POLL_SECONDS = 0.1

_TIMEOUT_REFUSAL = (
    "a timeout of asyncio's cannot last while the task is suspended; give areceive a timeout, "
    "or race the wait against asleep with asyncio.wait"
)


class Suspended(BaseException):
    """Unwinds a handler that must wait. It is no failure, and catching it changes nothing."""


class _Work:
    """Entered for as long as a branch is in a step, or reads from the store. For any thread."""

    def __init__(self) -> None:
        self.under_way: list[None] = []
        self.ended_at = time.monotonic()

    def __enter__(self) -> None:
        self.under_way.append(None)

    def __exit__(self, *_: object) -> None:
        self.ended_at = time.monotonic()
        self.under_way.pop()


class Suspension:
    def __init__(self, runner: object, deadline: float, owns: Callable[[Context], bool]) -> None:
        """`runner` is the handler's asyncio task, if it has one. `owns` knows its branches."""
        # The keys of the waits that would let the task go on. With one, the attempt is over.
        self.waits: list[str] = []
        self.turns = Turns()
        self.working = _Work()
        self._runner = runner if isinstance(runner, asyncio.Task) else None
        self._deadline = deadline
        self._owns = owns
        self._threads: set[int] = set()
        self._stopped: dict[asyncio.Future[None], str] = {}
        # The branches that are in one of this class's waits, and what each awaits.
        self._held: dict[Branch | None, asyncio.Future[None]] = {}
        self._deferring: deque[asyncio.Future[None]] = deque()
        self._watcher: asyncio.Task[None] | None = None
        self._was_settled = False
        self._has_cancelled = False

    def stop_thread(self, key: str) -> NoReturn:
        self.waits += [key, *self._stopped.values()]
        self._threads.add(threading.get_ident())
        raise Suspended

    def refuse_if_unwinding(self) -> None:
        """A step in a `finally` block must not be saved as done, when the task only pauses."""
        if threading.get_ident() in self._threads:
            raise Suspended

    async def stop_coroutine(self, key: str) -> NoReturn:
        """Ends only by being cancelled."""
        with self._holding() as future:
            self._stopped[future] = key
            try:
                await future
            finally:
                del self._stopped[future]
        raise Suspended

    async def others_stopped(self) -> bool:
        """Waits for that. False if some branch could still get further once this one has."""
        with self._holding() as future:
            self._deferring.append(future)
            await future
        return self._was_settled

    async def take_turn(self, rank: int) -> None:
        with self._holding() as future:
            await self.turns.take(rank, future)

    async def in_thread(self, function: Callable[..., T], *args: Any) -> T:
        # asyncio would raise a copy of a TimeoutError, without its attributes.
        timeouts: list[TimeoutError] = []

        def call() -> T:
            try:
                return function(*args)
            except TimeoutError as error:
                timeouts.append(error)
                raise

        with self.working, suppress(TimeoutError):
            return await asyncio.to_thread(call)
        raise timeouts[0]

    def withdraw_cancel(self) -> None:
        """For the handler's asyncio task, which has more to do once the handler has unwound."""
        if self._has_cancelled and self._runner:
            self._has_cancelled = False
            self._runner.uncancel()

    @contextmanager
    def _holding(self) -> Iterator["asyncio.Future[None]"]:
        loop, branch = asyncio.get_running_loop(), asyncio.current_task()
        if self._watcher is None or self._watcher.done():
            self._watcher = loop.create_task(self._watch(), context=Context())
        self._held[branch] = loop.create_future()
        try:
            yield self._held[branch]
        finally:
            del self._held[branch]

    async def _watch(self) -> None:
        pause = _POLL_SECONDS
        while self._stopped or self._deferring or self.turns.waiting:
            branches = await self._at_rest()
            if self._is_working() or not (branches or self._is_out_of_patience()):
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
            elif self._deferring:
                self._was_settled = bool(branches and self._all_stop(branches, queueing=False))
                if not (future := self._deferring.popleft()).done():
                    future.set_result(None)
                    await asyncio.sleep(0)
            elif self.turns.waiting:
                self.turns.give(skipping=True)
                await asyncio.sleep(0)
            elif branches and branches.have_timeout():
                for future in self._stopped:
                    future.set_exception(PermanentError(_TIMEOUT_REFUSAL))
                await asyncio.sleep(0)
            elif self._stopped:
                return self._unwind()
        return None

    def _is_working(self) -> bool:
        return bool(self.working.under_way) or self.turns.is_busy

    def _is_out_of_patience(self) -> bool:
        now = time.monotonic()
        is_late = self._deadline > 0 and now > self._deadline - _SPARE_SECONDS
        return is_late or now > self.working.ended_at + _GRACE_SECONDS

    async def _at_rest(self) -> Branches | None:
        """The branches, if all have stopped. A branch's start or end takes some rounds to show."""
        if self._is_working() or not self._all_stop(before := Branches(self._owns)):
            return None
        for _ in range(SETTLING_ROUNDS):
            await asyncio.sleep(0)
        after = Branches(self._owns)
        return after if after.tasks == before.tasks and self._all_stop(after) else None

    def _all_stop(self, branches: Branches, queueing: bool = True) -> bool:
        return all(
            not self._held[each].done()
            if each in self._held
            else branches.is_joining(each) or (queueing and branches.is_queueing(each))
            for each in branches.tasks
        )

    def _unwind(self) -> None:
        self.waits += self._stopped.values()
        self._threads.add(threading.get_ident())
        if self._runner and self._runner.get_loop() is asyncio.get_running_loop():
            self._has_cancelled = self._runner.cancel()
        for future in self._stopped:
            future.cancel()
