"""The calls of a running task that make it a durable function."""

import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeVar, cast, overload

from taskflow.core.errors import TaskCancelled, TaskFailed
from taskflow.sdk.handler import requests
from taskflow.sdk.handler.requests import Until
from taskflow.sdk.handler.steps import Steps
from taskflow.sdk.handler.waits import Request, Waits
from taskflow.sdk.values.callables import is_async

if TYPE_CHECKING:
    from taskflow.sdk.functions import Submitter
    from taskflow.sdk.handler.context import RunningTask

P = ParamSpec("P")
T = TypeVar("T")

_opening = threading.Lock()


class Durable:
    """A wait that is not over ends the attempt. The handler later runs again from its start, and
    what is done by then returns at once.
    """

    __slots__ = ("_steps", "_waits")
    _steps: Steps | None
    _waits: Waits | None

    def step(self, label: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `function`, unless an earlier run has stored this step's result.

        Every run gets the result as it comes back from JSON, the first one too.
        """
        if is_async(function):
            return cast(T, self.astep(label, cast(Any, function), *args, **kwargs))
        result: T = self._open_steps().run(label, partial(function, *args, **kwargs))
        return result

    def astep(
        self, label: str, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> Coroutine[Any, Any, T]:
        """`step`, for any function that returns an awaitable."""
        return self._open_steps().arun(label, partial(function, *args, **kwargs))

    def sleep(self, label: str, until: Until) -> None:
        """Wait for a length of time, counted from the first run to get here, or for a moment."""
        self._open_waits().run(requests.sleep(self._task, label, until))

    async def asleep(self, label: str, until: Until) -> None:
        await self._open_waits().arun(requests.sleep(self._task, label, until))

    @overload
    def receive(self, name: str, *, timeout: Until | None = None, type: type[T]) -> T: ...
    @overload
    def receive(self, name: str, *, timeout: Until | None = None, type: Any = Any) -> Any: ...
    def receive(self, name: str, *, timeout: Until | None = None, type: Any = Any) -> Any:
        """The value of the next signal of this name that fits `type`. Raises `TimeoutError`."""
        return self._open_waits().run(requests.signal(self._task, name, timeout, type))

    @overload
    async def areceive(self, name: str, *, timeout: Until | None = None, type: type[T]) -> T: ...
    @overload
    async def areceive(
        self, name: str, *, timeout: Until | None = None, type: Any = Any
    ) -> Any: ...
    async def areceive(self, name: str, *, timeout: Until | None = None, type: Any = Any) -> Any:
        return await self._open_waits().arun(requests.signal(self._task, name, timeout, type))

    def call(self, label: str, task: "Submitter[P, T]", /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a task as a child, once, and give its result.

        Raises `TaskFailed` or `TaskCancelled`.
        """
        return cast(T, self._open_waits().run(self._call(label, task, args, kwargs)))

    async def acall(
        self, label: str, task: "Submitter[P, T]", /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return cast(T, await self._open_waits().arun(self._call(label, task, args, kwargs)))

    @overload
    def map(
        self,
        label: str,
        task: "Submitter[..., T]",
        payloads: Iterable[Any],
        *,
        return_exceptions: Literal[False] = False,
    ) -> list[T]: ...
    @overload
    def map(
        self,
        label: str,
        task: "Submitter[..., T]",
        payloads: Iterable[Any],
        *,
        return_exceptions: bool,
    ) -> list[T | TaskFailed | TaskCancelled]: ...
    def map(
        self,
        label: str,
        task: "Submitter[..., T]",
        payloads: Iterable[Any],
        *,
        return_exceptions: bool = False,
    ) -> Any:
        """Run a child for each of what `submit_many` takes, and give their results in that order.

        Once all have ended, it raises as `call` does for the first that did not complete.
        """
        return self._open_waits().run(self._map(label, task, payloads, return_exceptions))

    @overload
    async def amap(
        self,
        label: str,
        task: "Submitter[..., T]",
        payloads: Iterable[Any],
        *,
        return_exceptions: Literal[False] = False,
    ) -> list[T]: ...
    @overload
    async def amap(
        self,
        label: str,
        task: "Submitter[..., T]",
        payloads: Iterable[Any],
        *,
        return_exceptions: bool,
    ) -> list[T | TaskFailed | TaskCancelled]: ...
    async def amap(
        self,
        label: str,
        task: "Submitter[..., T]",
        payloads: Iterable[Any],
        *,
        return_exceptions: bool = False,
    ) -> Any:
        return await self._open_waits().arun(self._map(label, task, payloads, return_exceptions))

    @property
    def _task(self) -> "RunningTask":
        return cast("RunningTask", self)

    def _call(
        self, label: str, task: "Submitter[..., Any]", args: Any, kwargs: Any
    ) -> Request[Any]:
        child = requests.callable_child(task).new_task(args, kwargs)
        return requests.children(self._task, "call", label, task, [child])

    def _map(
        self, label: str, task: "Submitter[..., Any]", payloads: Iterable[Any], lenient: bool
    ) -> Request[Any]:
        new_tasks = requests.callable_child(task).new_tasks(requests.within_limit(payloads))
        return requests.children(self._task, "map", label, task, new_tasks, lenient)

    def _open_steps(self) -> Steps:
        if self._steps is None:
            new = Steps(self._task)
            with _opening:
                self._steps = self._steps or new
        return self._steps

    def _open_waits(self) -> Waits:
        with _opening:
            self._waits = self._waits or Waits(self._task)
            return self._waits
