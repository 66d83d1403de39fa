"""One call of a handler, for a claim or a batch of them, as a pool process keeps track of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from taskflow.core.bounds import LOSSES_BEFORE_ISOLATION
from taskflow.sdk.definition import Definition
from taskflow.sdk.handler.context import RunningTask
from taskflow.store.execution.claims import Claim

Runner = Literal["thread", "loop", "process"]

# How long a handler has to stop, once told to, before its process is given up.
STUCK_SECONDS = 2


@dataclass(slots=True, eq=False)
class Job:
    claim: Claim
    # Its place in the shared memory.
    cell: int
    claimed_at: float
    # None when this process does not know the task.
    definition: Definition | None
    # How many of its claims the store still has on record.
    unreported: int = 1
    runner: Runner = "thread"
    started_at: float = 0
    deadline: float = math.inf
    task: RunningTask | None = None
    thread_id: int = 0
    # Stops the handler by force. A thread has no such thing.
    kill: Callable[[], object] | None = None
    # When the handler was told to stop, after a timeout or a cancel.
    interrupted_at: float | None = None

    @property
    def tickets(self) -> list[str]:
        return [claim.ticket for claim in self.claim.elements or [self.claim]]

    def stop_with(self, kill: Callable[[], object]) -> None:
        self.kill = kill
        if self.interrupted_at:
            kill()

    def interrupt(self, now: float) -> None:
        self.interrupted_at = now
        if task := self.task:
            task.cancelled = True
        if kill := self.kill:
            kill()

    def is_stuck(self, now: float) -> bool:
        return self.interrupted_at is not None and now - self.interrupted_at > STUCK_SECONDS


def runner_for(definition: Definition, claim: Claim) -> Runner:
    if definition.entry.isolation == "process" or claim.losses >= LOSSES_BEFORE_ISOLATION:
        return "process"
    return "loop" if definition.is_async else "thread"
