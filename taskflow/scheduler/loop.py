"""Running passes on time, and through faults."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from taskflow.core.errors import TaskflowError
from taskflow.core.outages import OutageLog
from taskflow.core.threads import start_vital
from taskflow.store.runners import Store
from taskflow.store.upkeep import Step

log = logging.getLogger("taskflow.scheduler")

# Even with a backlog, so that other clients get their turn at the store.
_LEAST_PAUSE_SECONDS = 0.001


@dataclass(frozen=True, slots=True)
class Pass:
    # Completes "Cannot ...".
    duty: str
    run_once: Callable[[Store], Step]
    every: float


class Upkeep:
    """Gives each pass a thread, so a slow one holds up no other. `stores` has one per tenant."""

    def __init__(self, passes: Iterable[Pass], stores: Callable[[], Sequence[Store]]) -> None:
        self._stores = stores
        self._stopped = threading.Event()
        for each in passes:
            start_vital(each.duty, partial(self._repeat, each))

    def stop(self) -> None:
        """Does not wait: a pass may be cut off anywhere."""
        self._stopped.set()

    def _repeat(self, chore: Pass) -> None:
        outages: dict[str, OutageLog] = {}
        while True:
            pause = chore.every
            for store in self._stores():
                outage = outages.setdefault(store.tenant, OutageLog(log, chore.duty))
                try:
                    next_in = chore.run_once(store).next_in
                except TaskflowError as error:
                    outage.failed(error)
                    continue
                outage.succeeded()
                pause = pause if next_in is None else min(pause, next_in)
            if self._stopped.wait(max(pause, _LEAST_PAUSE_SECONDS)):
                return
