"""The user's tasks and hooks, loaded into a process that is to run them."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable

import uvloop

from taskflow.core import logs, tracing
from taskflow.core.errors import ConfigError
from taskflow.core.threads import start_vital
from taskflow.sdk import loading
from taskflow.sdk import logs as task_logs
from taskflow.sdk.context import running_task
from taskflow.store import Store
from taskflow.workers.messages import Assignment

log = logging.getLogger("taskflow.worker")


class Application:
    """Raises `ConfigError` if a module does not load or a start-up hook fails."""

    def __init__(self, assignment: Assignment) -> None:
        logs.configure(assignment.settings.log_level, running_task=_running_task_id)
        self.assignment = assignment
        self.registry = loading.load(assignment.modules)
        self.store = Store.from_settings(
            assignment.settings, self.registry.url, self.registry.tenant
        )
        # Async handlers and hooks share it, so a client made in a hook works in a handler.
        self.loop = uvloop.new_event_loop()
        start_vital("event-loop", self._run_loop)
        for hook in self.registry.startup_hooks:
            try:
                self._call(hook)
            except ConfigError:
                raise
            except Exception as error:
                log.exception("A start-up hook failed")
                raise ConfigError(f"a start-up hook raised {error!r}") from None
        # After the hooks, which may well set up logging and tracing in their own way.
        task_logs.install()
        self.traced = tracing.start("taskflow-worker")

    def shut_down(self) -> None:
        for hook in self.registry.shutdown_hooks:
            try:
                self._call(hook)
            except Exception:
                log.exception("A shutdown hook failed")

    def _call(self, hook: Callable[[], object]) -> None:
        if inspect.isawaitable(outcome := hook()):
            asyncio.run_coroutine_threadsafe(_awaited(outcome), self.loop).result()

    def _run_loop(self) -> None:
        asyncio.set_event_loop(self.loop)
        while True:
            try:
                self.loop.run_forever()
            except (SystemExit, KeyboardInterrupt):
                log.warning("A handler's coroutine tried to exit the process")


async def _awaited(awaitable: Awaitable[object]) -> None:
    await awaitable


def _running_task_id() -> str | None:
    task = running_task()
    return task.id if task else None
