"""Testing code that uses Taskflow, with no server and no worker. Needs the `testing` extra."""

import asyncio
import inspect
import os
import threading
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from typing import Any, TypeVar
from unittest.mock import patch

from taskflow import builtin
from taskflow.core.errors import InvalidInput, TaskflowError
from taskflow.core.monitoring.metrics import WorkerInfo
from taskflow.core.tasks.models import FINISHED, Task, TaskResult
from taskflow.core.tasks.streams import StreamEvent
from taskflow.history.search import Search
from taskflow.maintenance import cron
from taskflow.sdk import frameworks
from taskflow.sdk.app import Taskflow
from taskflow.sdk.connection import Connection
from taskflow.sdk.handler import batch, execution, large_results, logs
from taskflow.sdk.handler.baseline import Baseline
from taskflow.sdk.handler.context import RunningTask, running_task
from taskflow.sdk.handler.loop import HandlerLoop
from taskflow.sdk.known_tasks import KnownTasks
from taskflow.sdk.loading import Registry, gather
from taskflow.store import Store, maintenance, schedules, tasks
from taskflow.store.calls import Op
from taskflow.store.client.fake import FakeStore
from taskflow.store.execution import claims, limits, waits, workers
from taskflow.store.tasks import listing, streams

__all__ = ["Drained", "Queue", "queue"]

T = TypeVar("T")

_WORKER = "worker_testing"
_LEASE_SECONDS = 100 * 366 * 86_400


@contextmanager
def queue(app: Taskflow, *other_apps: Taskflow) -> Iterator["Queue"]:
    """Send the apps' tasks to an empty store in memory, which runs the real store's scripts."""
    apps = (app, *other_apps)
    store = FakeStore()
    with ExitStack() as cleanup:
        cleanup.callback(store.close)
        if frameworks.installed:
            cleanup.enter_context(frameworks.installed.testing())
        testing = Queue(store, gather([builtin.app, *apps], "testing"), cleanup)
        for each in apps:
            stand_ins = {
                "connection": _FakeConnection(store, testing),
                "known_tasks": KnownTasks(each.definitions),
            }
            cleanup.enter_context(patch.dict(vars(each), stand_ins))
        yield testing


@dataclass(frozen=True, slots=True)
class Drained:
    """How the attempts of one `drain` ended. Each element of a batch counts."""

    completed: int = 0
    # Raised, and will run again.
    retried: int = 0
    # Went to the dead-letter queue.
    failed: int = 0
    cancelled: int = 0
    # Stopped for a sleep, a signal or children.
    suspended: int = 0


class Queue:
    """A worker and a scheduler that do nothing until they are told to."""

    def __init__(self, store: Store, registry: Registry, cleanup: ExitStack) -> None:
        self._store = store
        self._registry = registry
        self._cleanup = cleanup
        self._sequence = count(1)
        self._started = False
        # Of the present `drain`.
        self._endings: Counter[str] = Counter()
        self._calls = self._most = 0
        self._waiting: dict[RunningTask, ThreadPoolExecutor] = {}
        self._baseline = Baseline()
        self._loop = asyncio.Runner(loop_factory=HandlerLoop)
        cleanup.callback(_outside_any_loop, self._loop.close)
        info = WorkerInfo(
            worker_id=_WORKER,
            hostname="testing",
            pid=os.getpid(),
            app=registry.app_id,
            queues=[],
            concurrency=1,
        )
        store.run(workers.register(info, registry.entries, _LEASE_SECONDS))
        store.run(limits.declare(registry.limits))
        store.run(schedules.declare(registry.app_id, _WORKER, registry.schedules))
        self._catch_up()

    @property
    def submitted(self) -> list[Task]:
        """Every task so far, oldest first, as it is now."""
        page = self._store.run(listing.find(listing.Filter(), 1000))
        summaries = page.items
        while page.next_cursor:
            page = self._store.run(listing.find(listing.Filter(), 1000, page.next_cursor))
            summaries += page.items
        return [
            self._store.run(tasks.get(each.task_id, masked=False, brief=False))
            for each in reversed(summaries)
        ]

    @property
    def now(self) -> datetime:
        """The store's time: the real time, plus every `advance`."""
        return self._store.run(maintenance.ping())

    def drain(self, *, most: int = 10_000) -> Drained:
        """Run tasks one at a time on this thread, until none is ready.

        A handler's exception is recorded, not raised. `most` stops tasks that beget tasks for ever.
        """
        self._start()
        self._endings, self._calls, self._most = Counter(), 0, most
        while self._run_next():
            pass
        return Drained(**self._endings)

    def advance(
        self, seconds: float = 0, *, minutes: float = 0, hours: float = 0, days: float = 0
    ) -> None:
        """Move the store's clock in one jump. What falls due is ready for the next `drain`."""
        jump = timedelta(seconds=seconds, minutes=minutes, hours=hours, days=days)
        if jump < timedelta(0):
            raise InvalidInput("the clock only moves forward")
        self._store.run(maintenance.advance_clock(jump.total_seconds()))
        self._catch_up()

    def _start(self) -> None:
        """As a pool process does. A test that only submits never pays for start-up hooks."""
        if not self._started:
            self._started = True
            for hook in self._registry.startup_hooks:
                self._call_hook(hook)
            for hook in reversed(self._registry.shutdown_hooks):
                self._cleanup.callback(self._call_hook, hook)
            self._baseline.freeze()
            logs.install()

    def _run_next(self) -> bool:
        """False if no task is ready."""
        if not (claim := self._claim()):
            return False
        if self._calls >= self._most:
            self._report(batch.split(claims.Report(claim, "unstarted")))
            raise TaskflowError(
                f"tasks are still ready after {self._most:,} attempts: {claim.name}"
            )
        self._calls += 1
        reports = batch.split(self._attempt(claim))
        self._report(reports)
        for report in reports:
            if report.failure and report.failure.type == "KeyboardInterrupt":
                raise KeyboardInterrupt
            status = self._store.run(tasks.result(report.claim.id, brief=True)).status
            again = "suspended" if report.ending == "suspended" else "retried"
            self._endings[again if status == "pending" else status] += 1
        return True

    def _run_until(self, task: RunningTask, task_id: str) -> None:
        """Runs other tasks while a handler waits for that one."""
        while self._store.run(tasks.result(task_id)).status not in FINISHED:
            self._store.run(task.fenced(partial(waits.announce, task_id)))
            if not self._run_next():
                return

    def _run_aside(self, task: RunningTask, task_id: str) -> Future[None]:
        """For a handler's coroutines and threads, whose waits take turns on one thread."""
        thread = self._waiting.setdefault(task, ThreadPoolExecutor(1))
        return thread.submit(self._run_until, task, task_id)

    def _serve(self, task: RunningTask, task_id: str) -> None:
        if _running_loop() is self._loop.get_loop():
            raise TaskflowError("result() blocks every async handler; await aresult() instead")
        if task.runner == threading.get_ident():
            self._run_until(task, task_id)
        else:
            self._run_aside(task, task_id).result()

    def _catch_up(self) -> None:
        while cron.run_once(self._store).next_in == 0:
            pass
        while self._store.run(maintenance.promote()).next_in == 0:
            pass

    def _claim(self) -> claims.Claim | None:
        answer = self._exchange(now=1)
        if not answer.claims:
            self._catch_up()
            answer = self._exchange(now=1)
        while answer.more and not answer.claims:
            answer = self._exchange(now=1)
        return answer.claims[0] if answer.claims else None

    def _report(self, reports: Sequence[claims.Report]) -> None:
        for start in range(0, len(reports), claims.MOST_PER_EXCHANGE):
            self._exchange(*reports[start : start + claims.MOST_PER_EXCHANGE])

    def _exchange(self, *reports: claims.Report, now: int = 0) -> claims.Batch:
        sequence = next(self._sequence)
        appetite = claims.Appetite(now)
        return self._store.run(claims.exchange(_WORKER, sequence, reports, appetite))

    def _attempt(self, claim: claims.Claim) -> claims.Report:
        definition = self._registry.definitions[claim.name]
        task, context = execution.begin(definition, self._store, claim), self._baseline.copy()

        async def to_its_end(coroutine: Coroutine[Any, Any, T]) -> T:
            try:
                return await coroutine
            finally:  # A task that it gave up waiting for may still need the loop.
                if thread := self._waiting.pop(task, None):
                    await asyncio.to_thread(thread.shutdown, cancel_futures=True)

        if definition.is_async:
            report = self._await(to_its_end(execution.arun(definition, task)), context)
            return large_results.put_away(task, report)
        report = context.run(
            execution.run, definition, task, wait=lambda each: self._await(to_its_end(each))
        )
        if thread := self._waiting.pop(task, None):
            thread.shutdown(cancel_futures=True)
        return large_results.put_away(task, report)

    def _call_hook(self, hook: Callable[[], Any]) -> None:
        context = self._baseline.context
        if inspect.isawaitable(outcome := context.run(hook)):
            self._await(execution.awaited(outcome), context)

    def _await(self, coroutine: Coroutine[Any, Any, T], context: Context | None = None) -> T:
        context = copy_context() if context is None else context
        loop = self._loop.get_loop()
        if loop.is_running():  # For an async handler that waits for this.
            return context.run(asyncio.run_coroutine_threadsafe, coroutine, loop).result()
        return _outside_any_loop(lambda: self._loop.run(coroutine, context=context))


def _outside_any_loop(function: Callable[[], T]) -> T:
    """A thread runs one event loop at a time, and an async test's thread already has one."""
    if not _running_loop():
        return function()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class _FakeConnection(Connection):
    """Nothing runs while the test waits, so its wait ends at once. A handler's runs others."""

    is_fake = True

    def __init__(self, store: Store, queue: Queue) -> None:
        super().__init__(store.url, store.tenant)
        self._own_store = store
        self._queue = queue

    @property
    def search(self) -> Search:
        return Search(None, self._store().tenant)

    async def arun(self, op: Op[T]) -> T:
        return self.run(op)

    def outcome(self, task_id: str, seconds: float | None) -> TaskResult:
        if (task := running_task()) and seconds != 0 and not self._has_ended(task_id):
            self._queue._serve(task, task_id)
        return self._ending(task_id)

    async def aoutcome(self, task_id: str, seconds: float | None) -> TaskResult:
        if (task := running_task()) and seconds != 0:
            await asyncio.wrap_future(self._queue._run_aside(task, task_id))
        return self._ending(task_id)

    def follow(self, reader: streams.Reader, seconds: float | None) -> Iterator[StreamEvent]:
        if (task := running_task()) and seconds != 0 and not self._has_ended(reader.task_id):
            self._queue._serve(task, reader.task_id)
        yield from self._stored_events(reader)

    async def afollow(
        self, reader: streams.Reader, seconds: float | None
    ) -> AsyncGenerator[StreamEvent, None]:
        if (task := running_task()) and seconds != 0:
            await asyncio.wrap_future(self._queue._run_aside(task, reader.task_id))
        for event in self._stored_events(reader):
            yield event

    def _stored_events(self, reader: streams.Reader) -> Iterator[StreamEvent]:
        # Whoever reads may drain in between, so it ends only once a read finds nothing.
        while found := self.run(reader.read()):
            yield from found
        if not reader.has_ended:
            raise TimeoutError(f"{reader.task_id} has not ended; call drain() or advance()")

    def _has_ended(self, task_id: str) -> bool:
        return self.run(tasks.result(task_id)).status in FINISHED

    def _ending(self, task_id: str) -> TaskResult:
        outcome = self.run(tasks.result(task_id))
        if outcome.status not in FINISHED:
            raise TimeoutError(f"{task_id} is still {outcome.status}; call drain() or advance()")
        return outcome
