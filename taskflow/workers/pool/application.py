"""The user's tasks and hooks, loaded into a process that is to run them."""

import asyncio
import atexit
import inspect
import logging
import multiprocessing
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context, copy_context
from functools import partial
from typing import Any

from taskflow import builtin
from taskflow.builtin.application import callbacks_only
from taskflow.core.errors import ConfigError
from taskflow.runtime import tracing
from taskflow.runtime.threads import start_vital
from taskflow.sdk import loading
from taskflow.sdk.handler import execution, logs
from taskflow.sdk.handler.baseline import Baseline
from taskflow.sdk.handler.loop import HandlerLoop
from taskflow.store import Store
from taskflow.workers.messages import Assignment
from taskflow.workers.pool import programs

log = logging.getLogger("taskflow.worker")

Cancel = Callable[[], object]


class Application:
    """Raises `ConfigError` if a module does not load or a start-up hook fails."""

    def __init__(self, assignment: Assignment, is_isolated: bool = False) -> None:
        logs.install_in_worker(assignment.settings.log_level)
        programs.install()
        self.assignment = assignment
        own_tasks = builtin.app if assignment.settings.builtins else callbacks_only
        if assignment.project:
            from taskflow.interop.project import catalog  # Celery is an extra.

            self.registry = catalog.load(assignment.project, own_tasks, is_isolated)
        else:
            self.registry = loading.load(assignment.modules, own_tasks)
        self.store = Store.from_settings(
            assignment.settings, self.registry.url, self.registry.tenant
        )
        # Async handlers and hooks share it, so a client made in a hook works in a handler. It is
        # asyncio's own: under uvloop, a program's pipes and options are not those of plain Python.
        self.loop = HandlerLoop()
        self.loop.set_default_executor(_CallersContext(thread_name_prefix="asyncio"))
        start_vital("event-loop", self._run_loop)
        self.baseline = Baseline()
        for hook in self.registry.startup_hooks:
            try:
                self._call(hook)
            except ConfigError:
                raise
            except Exception as error:
                log.exception("A start-up hook failed")
                raise ConfigError(f"a start-up hook raised {error!r}") from None
        self.baseline.freeze()
        # After the hooks, which may well set up tracing in their own way.
        self.traced = tracing.start("taskflow-worker")

    def wait(
        self,
        coroutine: Coroutine[Any, Any, Any],
        context: Context | None = None,
        on_start: Callable[[Cancel], object] | None = None,
    ) -> Any:
        """Run it on the loop, by default in a copy of the caller's context, until it has ended."""
        ended: Future[asyncio.Task[Any]] = Future()

        def start() -> None:
            running = self.loop.create_task(coroutine, context=context)
            running.add_done_callback(ended.set_result)
            if on_start:
                on_start(partial(self.loop.call_soon_threadsafe, running.cancel))

        self.loop.call_soon_threadsafe(start)
        return ended.result().result()

    def shut_down(self) -> None:
        for hook in self.registry.shutdown_hooks:
            try:
                self._call(hook)
            except Exception:
                log.exception("A shutdown hook failed")
        # The process will skip an ordinary exit, but logging and many clients flush in `atexit`.
        for child in multiprocessing.active_children():
            if not child.daemon:  # It would be waited for.
                child.kill()
        atexit._run_exitfuncs()

    def _call(self, hook: Callable[[], object]) -> None:
        context = self.baseline.context
        if inspect.isawaitable(outcome := context.run(hook)):
            self.wait(execution.awaited(outcome), context)

    def _run_loop(self) -> None:
        asyncio.set_event_loop(self.loop)
        while True:
            try:
                self.loop.run_forever()
            except (SystemExit, KeyboardInterrupt):
                log.warning("A handler's coroutine tried to exit the process")


class _CallersContext(ThreadPoolExecutor):
    """Its threads serve every task, so what `run_in_executor` does there stays its caller's."""

    def submit(self, function: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(copy_context().run, function, *args, **kwargs)
