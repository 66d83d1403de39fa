"""Running one attempt, and turning whatever comes of it into a report."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import get_ident
from time import perf_counter
from typing import Any

from taskflow.runtime import tracing
from taskflow.sdk import frameworks
from taskflow.sdk.definition import Definition
from taskflow.sdk.handler.batch import BatchCall, RunningBatch
from taskflow.sdk.handler.calls import Call
from taskflow.sdk.handler.context import CURRENT, RunningTask
from taskflow.sdk.handler.large_values import has_reference
from taskflow.store import Store
from taskflow.store.execution.claims import Claim, Report

Wait = Callable[[Coroutine[Any, Any, Any]], Any]


def begin(definition: Definition, store: Store, claim: Claim, deadline: float = 0) -> RunningTask:
    """The attempt for a claim. The report of a batch's is for `batch.split` to take apart."""
    return (RunningBatch if definition.entry.batch else RunningTask)(store, claim, deadline)


def run(
    definition: Definition, task: RunningTask, traced: bool = False, wait: Wait = asyncio.run
) -> Report:
    """Never raises. If the handler gives an awaitable, `wait` runs that to its end."""
    started = perf_counter()
    outer, call = CURRENT.set(task), _call_of(definition, task)
    task.runner, result = get_ident(), None
    try:
        arguments = call.arguments()
        if framework := frameworks.installed:
            with framework.around_attempt(), _hooks(definition, task, traced):
                result = _invoke(definition, arguments, wait)
        elif definition.around or traced:
            with _hooks(definition, task, traced):
                result = _invoke(definition, arguments, wait)
        else:
            result = _invoke(definition, arguments, wait)
        report = call.returned(result)
    except BaseException as error:
        report = call.raised(error)
    report.seconds = perf_counter() - started
    CURRENT.reset(outer)
    task.close()
    return report


async def arun(definition: Definition, task: RunningTask, traced: bool = False) -> Report:
    """Runs an async handler. Raises only when the asyncio task that awaits it is cancelled."""
    started = perf_counter()
    outer, call = CURRENT.set(task), _call_of(definition, task)
    task.runner, result = asyncio.current_task(), None
    try:
        # Reading a large payload, or results that are arguments, would block the loop.
        claim = task.claim
        reads = (
            any(map(_is_incomplete, claim.elements)) if claim.elements else _is_incomplete(claim)
        )
        arguments = await asyncio.to_thread(call.arguments) if reads else call.arguments()
        if framework := frameworks.installed:
            async with framework.around_async_attempt():
                with _hooks(definition, task, traced):
                    result = await definition.function(**arguments)
        elif definition.around or traced:
            with _hooks(definition, task, traced):
                result = await definition.function(**arguments)
        else:
            result = await definition.function(**arguments)
        report = call.returned(result)
    except BaseException as error:
        if _is_being_cancelled(task, error):
            task.cancelled = task.closed = True
            CURRENT.reset(outer)
            raise
        report = call.raised(error)
    if report.ending == "suspended":
        task.suspension.withdraw_cancel()
    report.seconds = perf_counter() - started
    CURRENT.reset(outer)
    await task.aclose()
    return report


def _is_incomplete(claim: Claim) -> bool:
    return bool(claim.result_marker) or has_reference(claim)


def _is_being_cancelled(task: RunningTask, error: BaseException) -> bool:
    """A handler that merely awaits something cancelled has failed like any other."""
    if not isinstance(error, asyncio.CancelledError):
        return False
    if task.awaited:
        task.suspension.withdraw_cancel()
    awaiting = asyncio.current_task()
    return awaiting is not None and awaiting.cancelling() > 0


def _call_of(definition: Definition, task: RunningTask) -> Call:
    return BatchCall(definition, task) if type(task) is RunningBatch else Call(definition, task)


def _invoke(definition: Definition, arguments: dict[str, Any], wait: Wait) -> Any:
    result = definition.function(**arguments)
    if isinstance(result, Awaitable):
        return wait(result if inspect.iscoroutine(result) else awaited(result))
    return result


async def awaited(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


@contextmanager
def _hooks(definition: Definition, task: RunningTask, traced: bool) -> Iterator[None]:
    """A hook may replace an exception. It cannot swallow one, for there would be no result.

    To hooks, a suspension is an ordinary end.
    """
    with ExitStack() as stack:
        if traced:
            stack.enter_context(
                tracing.attempt(task.id, task.name, task.attempt, task.claim.trace, task.mask)
            )
        for hook in definition.around:
            stack.enter_context(_reraising(hook(task)))
        try:
            yield
        except BaseException:
            if not task.awaited:
                raise


@contextmanager
def _reraising(manager: AbstractContextManager[Any]) -> Iterator[None]:
    with manager:
        try:
            yield
            return
        except BaseException as error:
            swallowed = error
            raise
    raise swallowed
