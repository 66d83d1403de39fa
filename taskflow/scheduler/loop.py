"""Running passes on time, and through faults."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from taskflow.core.errors import TaskflowError
from taskflow.core.outages import OutageLog
from taskflow.core.threads import start_vital
from taskflow.store.runners import Store
from taskflow.store.tenants import DEFAULT, DIRECTORY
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
        """Each tenant has its own turn, so one with a backlog does not speed up the others'."""
        outages: dict[str, OutageLog] = {}
        due_at: dict[str, float] = {}
        while True:
            for store in self._stores():
                if store.tenant not in outages:
                    outages[store.tenant] = OutageLog(log, _duty(chore, store))
                elif due_at[store.tenant] > time.monotonic():
                    continue
                pause = _run(chore, store, outages[store.tenant])
                due_at[store.tenant] = time.monotonic() + pause
            pause = min(due_at.values()) - time.monotonic()
            if self._stopped.wait(max(pause, _LEAST_PAUSE_SECONDS)):
                return


def _run(chore: Pass, store: Store, outage: OutageLog) -> float:
    """Gives the seconds until this tenant's next turn."""
    try:
        next_in = chore.run_once(store).next_in
    except TaskflowError as error:
        outage.failed(error)
        return chore.every
    outage.succeeded()
    return chore.every if next_in is None else min(chore.every, next_in)


def _duty(chore: Pass, store: Store) -> str:
    return chore.duty if store.tenant in (DEFAULT, DIRECTORY) else f"{chore.duty} of {store.tenant}"
