"""Telling whether the asyncio tasks of an attempt, its branches, only wait for one another.

When in doubt, a branch is busy. That delays a suspension, whereas the opposite mistake would keep
the branch from beginning a wait of its own.
"""

import asyncio
import dis
import inspect
from collections.abc import Callable, Iterator
from contextvars import Context
from itertools import chain
from types import FrameType
from typing import Any

from taskflow.sdk.handler.loop import HandlerLoop, Observed

Branch = asyncio.Task[Any]

_JOINS = {asyncio.wait.__code__, asyncio.TaskGroup.__aexit__.__code__}
_WAIT_FOR = asyncio.wait_for.__code__


class Branches:
    """The unfinished ones on the running loop, as they are at this moment."""

    def __init__(self, owns: Callable[[Context], bool]) -> None:
        is_observed = isinstance(asyncio.get_running_loop(), HandlerLoop)
        self.tasks: dict[Branch, Observed | None] = {}
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            if observed := Observed.of(task):
                if observed.context is not None and owns(observed.context):
                    self.tasks[task] = observed
            elif hasattr(task, "get_context"):  # From Python 3.12.
                if owns(task.get_context()):
                    self.tasks[task] = None
            elif not is_observed:
                self.tasks[task] = None
        self._makers = {each.maker for each in self.tasks.values() if each}

    def is_joining(self, branch: Branch) -> bool:
        """Whether it waits for other branches to end."""
        if (observed := self.tasks[branch]) is None:
            frames = _frames(branch)
            return _is_in_join(frames) or (bool(frames) and _is_at_gather(frames[-1]))
        awaited = observed.awaited
        if awaited is None or awaited.done():
            return False
        if isinstance(awaited, asyncio.Task):
            return awaited in self.tasks
        # A join may as well be of other things, such as calls in an executor.
        if observed.identity not in self._makers:
            return False
        frames = _frames(branch)
        others = (*observed.new_futures, *observed.executor_calls, *_plain_futures_given(frames))
        if any(each is not awaited and not each.done() for each in others):
            return False
        return _is_gathering(awaited) or _is_in_join(frames)

    def is_queueing(self, branch: Branch) -> bool:
        """Whether it waits for a semaphore that only other branches can be holding."""
        frames = _frames(branch)
        if not frames or frames[-1].f_code is not asyncio.Semaphore.acquire.__code__:
            return False
        # A global one, or a client's, may be held by other attempts, which will release it.
        semaphore = frames[-1].f_locals["self"]
        return any(
            value is semaphore
            for each in self.tasks
            for frame in _frames(each)
            for value in _own_variables(frame)
        )

    def have_timeout(self) -> bool:
        return any(
            observed.pending_timeouts() if observed else _is_in_timed_call(_frames(branch))
            for branch, observed in self.tasks.items()
        )


def _frames(branch: Branch) -> list[FrameType]:
    """Of the coroutines that it is in, outermost first."""

    def walk(coroutine: object) -> Iterator[FrameType]:
        while frame := getattr(coroutine, "cr_frame", None):
            yield frame
            coroutine = getattr(coroutine, "cr_await", None)

    return list(walk(Observed.of(branch) or branch.get_coro()))


def _own_variables(frame: FrameType) -> list[object]:
    """Those that its function was neither given nor has closed over."""
    arguments = inspect.getargvalues(frame)
    given = {*arguments.args, *frame.f_code.co_freevars}
    return [value for name, value in arguments.locals.items() if name not in given]


def _plain_futures_given(frames: list[FrameType]) -> list[asyncio.Future[Any]]:
    """What `wait` was given besides tasks and their gatherings."""
    given = (each.f_locals["fs"] for each in frames if each.f_code is asyncio.wait.__code__)
    return [each for each in chain(*given) if type(each) is asyncio.Future]


def _is_in_join(frames: list[FrameType]) -> bool:
    codes = [each.f_code for each in frames]
    if not _JOINS.isdisjoint(codes):
        return True
    if codes[-1:] == [_WAIT_FOR]:
        given = frames[-1].f_locals["fut"]
        return isinstance(given, asyncio.Task) or _is_gathering(given)
    # What `as_completed` gives has no public name. It reads a queue of the tasks that have ended.
    return (
        len(codes) > 1
        and codes[-1] is asyncio.Queue.get.__code__
        and codes[-2] is not _WAIT_FOR
        and codes[-2].co_filename == asyncio.as_completed.__code__.co_filename
    )


def _is_gathering(awaited: object) -> bool:
    """What `gather` gives has no public name either."""
    return type(awaited) is type(asyncio.gather(asyncio.get_running_loop().create_future()))


# On a loop that a handler has started itself, there are only the frames to go by.


def _is_at_gather(frame: FrameType) -> bool:
    return any(
        each.argval == "gather" and each.positions and each.positions.lineno == frame.f_lineno
        for each in dis.get_instructions(frame.f_code)
    )


def _is_in_timed_call(frames: list[FrameType]) -> bool:
    timed = (each for each in frames if each.f_code in (_WAIT_FOR, asyncio.wait.__code__))
    return any(each.f_locals["timeout"] is not None for each in timed)
