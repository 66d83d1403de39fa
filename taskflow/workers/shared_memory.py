"""Memory that a pool process shares with its supervisor.

It stays readable when the pool is dead, or cannot speak because a handler holds the GIL. Times are
those of `time.monotonic`, which is one clock for the whole machine.
"""

import math
import mmap

# The claims that a pool may hold beyond one for each slot: in hand, or ended but not yet reported.
SPARE_CELLS = 2304

_TICKET_BYTES = 112
_PULSE, _FETCHED_AT, _FIRST_DEADLINE = range(3)


class SharedMemory:
    """A cell for each claim, which names it once it has started, with the time that it may take."""

    def __init__(self, descriptor: int, concurrency: int) -> None:
        self.cells = concurrency + SPARE_CELLS
        self._memory = mmap.mmap(descriptor, self.size(concurrency))
        self._first_ticket = (_FIRST_DEADLINE + self.cells) * 8
        self._first_flag = self._first_ticket + self.cells * _TICKET_BYTES
        self._times = memoryview(self._memory)[: self._first_ticket].cast("d")

    @staticmethod
    def size(concurrency: int) -> int:
        return _FIRST_DEADLINE * 8 + (concurrency + SPARE_CELLS) * (8 + _TICKET_BYTES + 1)

    @property
    def pulse(self) -> float:
        """When the pool's own code last got to run."""
        return self._times[_PULSE]

    @pulse.setter
    def pulse(self, now: float) -> None:
        self._times[_PULSE] = now

    @property
    def fetched_at(self) -> float:
        """When the store last answered the pool's request for work."""
        return self._times[_FETCHED_AT]

    @fetched_at.setter
    def fetched_at(self, now: float) -> None:
        self._times[_FETCHED_AT] = now

    def start(self, cell: int, ticket: str, deadline: float, in_company: bool) -> None:
        """Of a batch it takes the first ticket, which is then `in_company`."""
        self._memory[self._first_flag + cell] = in_company
        offset = self._first_ticket + cell * _TICKET_BYTES
        self._memory[offset : offset + _TICKET_BYTES] = ticket.encode().ljust(_TICKET_BYTES)
        self._times[_FIRST_DEADLINE + cell] = deadline

    def end(self, cell: int) -> None:
        # The ticket stays: until the store has the report, the attempt can still be lost.
        self._times[_FIRST_DEADLINE + cell] = 0

    def started(self) -> list[str]:
        """Includes tickets that have since been returned, which the store ignores."""
        tickets = self._memory[self._first_ticket : self._first_flag]
        return tickets.replace(b"\0", b" ").decode().split()

    def running(self, due_by: float = math.inf) -> list[str]:
        deadlines = self._times[_FIRST_DEADLINE:].tolist()
        return [self._ticket(cell) for cell, due in enumerate(deadlines) if 0 < due <= due_by]

    def running_alone(self) -> list[str]:
        """Those whose cancel leaves their handler nothing to do."""
        flags = self._memory[self._first_flag :]
        deadlines = self._times[_FIRST_DEADLINE:].tolist()
        return [self._ticket(cell) for cell, due in enumerate(deadlines) if due and not flags[cell]]

    def close(self) -> None:
        self._times.release()
        self._memory.close()

    def _ticket(self, cell: int) -> str:
        offset = self._first_ticket + cell * _TICKET_BYTES
        return self._memory[offset : offset + _TICKET_BYTES].decode().strip()
