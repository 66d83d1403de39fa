"""The event loop of async handlers, which notes what each of its tasks awaits."""

import asyncio
from collections.abc import Coroutine, Generator
from contextvars import Context, copy_context
from types import CoroutineType
from typing import Any

_ATTRIBUTE = "taskflow_observed"
# Their timers are timeouts: those of `timeout`, `wait_for`, `wait` and `as_completed`.
_TIMEOUT_MODULES = (asyncio.timeout.__module__, asyncio.wait.__module__)


class HandlerLoop(asyncio.SelectorEventLoop):
    """It overrides methods, since an application may replace a task factory with its own."""

    observing: "Observed | None" = None

    def create_task(self, coro: Any, **options: Any) -> "asyncio.Task[Any]":
        if type(coro) is not CoroutineType and not asyncio.iscoroutine(coro):
            raise TypeError(f"a coroutine was expected, got {coro!r}")
        observed = Observed(coro, self)
        task = super().create_task(observed, **options)
        setattr(task, _ATTRIBUTE, observed)
        return task

    def create_future(self) -> "asyncio.Future[Any]":
        future = super().create_future()
        if observed := self.observing:
            observed.new_futures.append(future)
        return future

    def run_in_executor(self, *call: Any) -> "asyncio.Future[Any]":  # type: ignore[override]
        future = super().run_in_executor(*call)
        if observed := self.observing:
            unfinished = (each for each in observed.executor_calls if not each.done())
            observed.executor_calls = (*unfinished, future)
        return future

    def call_at(  # type: ignore[override]
        self, when: float, callback: Any, *args: Any, **options: Any
    ) -> asyncio.TimerHandle:
        timer = super().call_at(when, callback, *args, **options)
        if self.observing and getattr(callback, "__module__", None) in _TIMEOUT_MODULES:
            self.observing.timeouts = (*self.observing.pending_timeouts(), timer)
        return timer


class Observed(Coroutine[Any, Any, Any]):
    """Stands between a task and its coroutine. Whatever else it is asked, the coroutine answers."""

    # As of its last pause.
    awaited: "asyncio.Future[Any] | None" = None
    context: Context | None = None
    new_futures: "list[asyncio.Future[Any]]"
    # Since it began.
    executor_calls: "tuple[asyncio.Future[Any], ...]" = ()
    timeouts: tuple[asyncio.TimerHandle, ...] = ()

    def __init__(self, coroutine: Any, loop: HandlerLoop) -> None:
        self._coroutine = coroutine
        self._loop = loop
        self.identity = object()
        # Not the maker itself, or tasks that each start the next would all be kept.
        self.maker = loop.observing and loop.observing.identity

    @staticmethod
    def of(task: "asyncio.Future[Any]") -> "Observed | None":
        return getattr(task, _ATTRIBUTE, None)

    def pending_timeouts(self) -> list[asyncio.TimerHandle]:
        now = self._loop.time()
        return [each for each in self.timeouts if not each.cancelled() and each.when() > now]

    def send(self, value: Any = None, thrown: tuple[Any, ...] = ()) -> Any:
        loop, coroutine = self._loop, self._coroutine
        # An eager task takes its first step inside its maker's.
        outer, loop.observing = loop.observing, self
        self.awaited, self.new_futures = None, []
        try:
            self.awaited = coroutine.throw(*thrown) if thrown else coroutine.send(value)
        finally:
            loop.observing, thrown = outer, ()  # The error's traceback holds this frame.
        self.context = copy_context()
        return self.awaited

    __next__ = send

    def throw(self, *thrown: Any) -> Any:
        try:
            return self.send(None, thrown)
        finally:
            del thrown

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, Any]:
        """For a task factory that awaits it in a coroutine of its own."""
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)
