"""Letting an async handler's waits end one at a time, in the order in which earlier runs saw them.

So a race between waits, as in `asyncio.wait` or `as_completed`, goes the same way in every replay,
and a `receive` that has lost one is cancelled before it takes a signal.
"""

import asyncio
import heapq
from itertools import count

# Rounds of the event loop in which a wait's end reaches whoever awaits it, through a few joins.
SETTLING_ROUNDS = 12


class Turns:
    """A wait's rank is its place in that order. Those that no run has seen end share the last."""

    def __init__(self) -> None:
        self.waiting: set[asyncio.Future[None]] = set()
        self._line: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()
        self._due = 0
        # The loop on which a turn is under way. A handler may run one loop after another.
        self._busy_on: asyncio.AbstractEventLoop | None = None

    @property
    def is_busy(self) -> bool:
        return self._busy_on is asyncio.get_running_loop()

    async def take(self, rank: int, future: "asyncio.Future[None]") -> None:
        """`end` must follow, unless this raises."""
        heapq.heappush(self._line, (rank, next(self._arrivals), future))
        self.waiting.add(future)
        self.give()
        try:
            await future
        except asyncio.CancelledError:
            if not future.cancelled():
                self.end(has_outcome=False)
            raise
        finally:
            self.waiting.remove(future)

    def end(self, has_outcome: bool) -> None:
        self._release_after(SETTLING_ROUNDS if has_outcome else 0)

    def give(self, skipping: bool = False) -> None:
        """With `skipping`, it gives up on the ranks before the first in line, as after a deploy."""
        while self._line and not self.is_busy:
            rank, _, future = self._line[0]
            if rank > self._due and not (skipping or future.done()):
                return
            heapq.heappop(self._line)
            if not future.done():
                self._due, self._busy_on = rank + 1, future.get_loop()
                future.set_result(None)

    def _release_after(self, rounds: int) -> None:
        if rounds:
            asyncio.get_running_loop().call_soon(self._release_after, rounds - 1)
        else:
            self._busy_on = None
            self.give()
