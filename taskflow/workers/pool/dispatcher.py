"""The loop that trades a pool's ended attempts for new claims."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeVar

from taskflow.core.errors import TaskflowError
from taskflow.core.tasks.failures import Failure
from taskflow.runtime.outages import OutageLog
from taskflow.store.calls import Key, Op
from taskflow.store.client.refusals import LeaseLost
from taskflow.store.execution import claims
from taskflow.store.execution.claims import (
    MOST_IN_LOTS,
    Appetite,
    Batch,
    Claim,
    Packed,
    Report,
)
from taskflow.workers.pool.application import Application
from taskflow.workers.pool.jobs import STUCK_SECONDS, Job, runner_for
from taskflow.workers.pool.outgoing import Outgoing, fill_an_exchange
from taskflow.workers.pool.prefetch import Prefetch
from taskflow.workers.pool.slots import Slots
from taskflow.workers.pool.versions import Versions
from taskflow.workers.pool.wake_ups import WakeUps
from taskflow.workers.shared_memory import SharedMemory

T = TypeVar("T")
log = logging.getLogger("taskflow.worker")

# A wake-up can be missed, so even an idle pool asks this often.
_POLL_SECONDS = 1
# A job that ends this soon leaves the pool idle again, without its having listened in between.
_BRIEF_JOB_SECONDS = 0.001
_TICK_SECONDS = 0.02
_RESEND_SECONDS = 0.2
# With so many claims in hand, an exchange's wait is spent looking whether they have ended.
_WORTH_PACKING_EARLY = 50
_LOOK_SECONDS, _MOST_LOOKS = 0.002, 25

_FORGOTTEN = Failure("WorkerLost", "the store went back to a time before this attempt had ended")


class _OutOfTime(Exception):
    pass


class Dispatcher:
    def __init__(self, worker_id: str, application: Application, shared: SharedMemory) -> None:
        self._worker_id = worker_id
        self._application = application
        self._shared = shared
        self._concurrency = application.assignment.concurrency
        self._wake = threading.Event()
        self.slots = Slots(application, shared, self._wake)
        self._wake_ups = WakeUps(
            application.store, worker_id, application.assignment.queues, self._wake
        )
        self._versions = Versions(application.store)
        self._outgoing = Outgoing(self._versions)
        self._prefetch = Prefetch()
        self._outage = OutageLog(log, "report or claim tasks")
        self._free_cells = list(range(shared.cells))
        # Every claim that the store should have on record for this pool, by cell.
        self._held: dict[int, Job] = {}
        # More than the jobs, when some are batches.
        self._claims_held = 0
        # Claimed, and kept from the slots until the next exchange is on its way.
        self._arrived: list[Batch] = []
        self._sequence = 0
        self._batch_due_at = math.inf
        self._work_remains = True
        self._exit_by = math.inf
        self._is_waiting = False
        self.draining = False

    def drain(self, seconds: float = math.inf) -> None:
        """From any thread. A later call can bring the end forward, but not put it off."""
        self._exit_by = min(self._exit_by, time.monotonic() + seconds)
        was_draining, self.draining = self.draining, True
        self._wake.set()
        if self._is_waiting and not was_draining:
            threading.Thread(target=self._wake_ups.interrupt, daemon=True).start()

    def run(self) -> None:
        """Returns once drained. What it still holds then is for the supervisor to hand back."""
        try:
            self._dispatch()
        except _OutOfTime:
            log.warning("Stopping with results that the store could not be told of")
        except LeaseLost as error:
            log.warning("Stopping: %s", error)
            self._abandon()

    def _dispatch(self) -> None:
        while True:
            self._wake.clear()
            now = time.monotonic()
            last_round = self.draining and (now >= self._exit_by or self._only_stuck_remain(now))
            self._hand_back(now)
            if self._unsent() or self._wants_to_ask(now):
                self._exchange(now)
                if self._is_waiting_on_store():
                    continue  # The next goes first, since busy slots would keep the GIL from it.
                self._start_arrived()
                # Letting reports gather makes for fewer, larger exchanges.
                if last_round or len(self.slots.backlog) <= self.slots.low_water:
                    continue
            elif last_round:
                return
            if self._is_idle() and self._await_claims():
                continue
            self._wake_ups.want(self.slots.free > 0 and not (self.draining or self._is_idle()))
            in_a_hurry = self.slots.backlog or self.draining
            self._wake.wait(_TICK_SECONDS if in_a_hurry else self._next_poll() - time.monotonic())

    def _unsent(self) -> int:
        return self._outgoing.count + len(self.slots.ended)

    def _is_waiting_on_store(self) -> bool:
        """Whether the slots got through nearly all that was in hand during one exchange."""
        return self._unsent() > len(self.slots.backlog) + self._concurrency

    def _start_arrived(self) -> None:
        if self._arrived and not self.draining:
            self.slots.add(self._accept_arrived())

    def _is_idle(self) -> bool:
        return not self._held and self._batch_due_at == math.inf and bool(self._wake_ups.lists)

    def _await_claims(self) -> bool:
        """With nothing to report, the exchange itself can wait in Redis, and run on the wake-up.

        False if something else may have taken that wake-up, or the pool is to stop.
        """
        if self._wake_ups.is_listening:
            self._wake_ups.stop()
            return False
        self._is_waiting = True
        may_wait = not (self.draining or self._wake_ups.received or self._work_remains)
        if may_wait:
            self._exchange(time.monotonic(), self._wake_ups.lists)
            self._start_arrived()
        self._is_waiting = False
        if may_wait and self._held:
            self._wake.wait(_BRIEF_JOB_SECONDS)
        return may_wait

    def _next_poll(self) -> float:
        return min(self._shared.fetched_at + _POLL_SECONDS, self._batch_due_at)

    def _wants_to_ask(self, now: float) -> bool:
        # Even with no room: the exchange passes a wake-up on to a pool that has some.
        if self._wake_ups.received or self.slots.has_lent:
            return True
        if self.draining:
            return False
        low_water = self.slots.low_water
        has_room = self.slots.free > 0 or (low_water > 0 and len(self.slots.backlog) <= low_water)
        return now >= self._next_poll() or (self._work_remains and has_room)

    def _only_stuck_remain(self, now: float) -> bool:
        busy = self._concurrency - self.slots.free
        busy += len(self.slots.loans.lenders)
        return busy == sum(job.is_stuck(now) for job in list(self.slots.running))

    def _hand_back(self, now: float) -> None:
        try:
            waited = now - self.slots.backlog[0].claimed_at
        except IndexError:
            waited = 0
        if self.draining or waited > self._prefetch.patience:
            self._prefetch.forget()
            for job in (*reversed(self._accept_arrived()), *self.slots.withdraw()):
                self.slots.report(job, Report(job.claim, "unstarted"))

    def _exchange(self, now: float, wake_up_lists: Sequence[Key] = ()) -> None:
        self._wake_ups.received = False
        reports = self._take_reports(now)
        self._sequence += 1
        if self.slots.has_lent:
            self.slots.has_lent = False
            self._prefetch.forget()
        appetite, sent_at = self._appetite(), time.monotonic()
        if wake_up_lists:
            appetite = Appetite(appetite.now, 0, appetite.queues, wake_up_lists, _POLL_SECONDS)
        batch = self._insist(
            lambda: claims.exchange(
                self._worker_id, self._sequence, reports, appetite, self._use_the_wait
            )
        )
        self._shared.fetched_at = time.monotonic()
        if not wake_up_lists:
            self._prefetch.note_exchange(time.monotonic() - sent_at, self._outgoing.count > 0)
        # With no slot free, the end of a job brings the next exchange.
        is_awaited = batch.next_in is not None and appetite.now > batch.calls
        self._batch_due_at = time.monotonic() + (batch.next_in or 0) if is_awaited else math.inf
        self._work_remains = batch.more
        if batch.calls:
            self._arrived.append(batch)
            self._claims_held += batch.tasks
        if batch.held != self._claims_held:
            self._reconcile()
        elif batch.more and appetite.ahead and not batch.calls and not appetite.now:
            self._prefetch.forget()  # What is next may not be claimed ahead, so stop asking.
        self.slots.low_water = self._prefetch.low_water

    def _take_reports(self, now: float) -> Packed:
        outgoing, self._outgoing = self._outgoing, Outgoing(self._versions)
        outgoing.fill(self.slots.ended)
        self._claims_held -= len(outgoing.returned)
        for job in outgoing.returned:
            job.unreported -= 1
            if not job.unreported:
                del self._held[job.cell]
                self._free_cells.append(job.cell)
        if outgoing.is_bulky:
            self._prefetch.forget()  # Claiming ahead would pile up results, here and in the store.
        self._prefetch.observe(outgoing.durations, now)
        return outgoing.packed

    def _use_the_wait(self, is_answered_within: Callable[[float], bool]) -> None:
        """If the slots finish first, the store is the limit, and must not then wait for packing."""
        self._start_arrived()
        if self._claims_beyond_slots() < _WORTH_PACKING_EARLY:
            return
        for _ in range(_MOST_LOOKS):
            if is_answered_within(_LOOK_SECONDS):
                return
            if self._claims_beyond_slots() <= 0:
                self._outgoing.fill(self.slots.ended, may_call_store=False)
                return

    def _claims_beyond_slots(self) -> int:
        """Of those that have yet to end. Unlike the backlog, this counts a batch's elements."""
        return self._claims_held - self._unsent() - self._concurrency

    def _appetite(self) -> Appetite:
        # One exchange can claim more elements of batches than it can report. And what is claimed
        # before all that is to go back has gone would overtake the rest.
        unsent = [report for _, report in list(self.slots.ended)]
        is_behind = bool(unsent) and (
            fill_an_exchange(unsent) or any(report.ending == "unstarted" for report in unsent)
        )
        arrived = sum(batch.calls for batch in self._arrived)
        most = min(MOST_IN_LOTS, len(self._free_cells) - arrived)
        room = 0 if self.draining or is_behind else most
        now = max(0, min(room, self.slots.free - arrived))
        # Never all at once, so that slots work through one batch while Redis prepares the next.
        low_water, in_hand = self.slots.low_water, len(self.slots.backlog) + arrived
        wanted = self._prefetch.ahead - max(in_hand, low_water) if low_water else 0
        ahead = max(0, min(room - now, wanted))
        return Appetite(now, ahead, self._application.assignment.queues)

    def _accept_arrived(self) -> list[Job]:
        definitions, now = self._application.registry.definitions, time.monotonic()
        batches, self._arrived, jobs = self._arrived, [], []
        for claim in chain.from_iterable(batch.claims for batch in batches):
            job = self._hold(claim, now)
            job.definition = definition = definitions[claim.name]
            if redact := definition.entry.redact:
                for each in claim.elements or [claim]:
                    each.redact = [*each.redact, *redact]
            job.runner = runner_for(definition, claim)
            jobs.append(job)
        return jobs

    def _hold(self, claim: Claim, now: float) -> Job:
        job = Job(claim, self._free_cells.pop(), now, None, len(claim.elements) or 1)
        self._held[job.cell] = job
        return job

    def _reconcile(self) -> None:
        """The store and this pool disagree, as after a failover that lost the last few writes."""
        recorded = set(self._insist(lambda: claims.tickets(self._worker_id)))
        now = time.monotonic()
        for job in list(self.slots.running):
            if recorded.isdisjoint(job.tickets) and not job.interrupted_at:
                job.interrupt(now)
        # One of these makes jobs of what has arrived, which may be a task that was just stopped.
        self._start_arrived()
        self._hand_back(now)
        forgotten = recorded - {ticket for job in self._held.values() for ticket in job.tickets}
        for ticket in list(forgotten)[: len(self._free_cells)]:
            task_id, _, sequence = ticket.rpartition(":")
            claim = Claim(task_id, f"{self._worker_id}:{sequence}", "", b"")
            report = Report(claim, "released", failure=_FORGOTTEN)
            self.slots.ended.append((self._hold(claim, now), report))
            self._claims_held += 1

    def _insist(self, operation: Callable[[], Op[T]]) -> T:
        """Results are kept, and sent again, for as long as the store is away."""
        while True:
            try:
                answer = self._application.store.run(operation())
            except LeaseLost:
                raise
            except TaskflowError as error:
                self._outage.failed(error)
                self._start_arrived()
                if time.monotonic() >= self._exit_by:
                    raise _OutOfTime from None
                time.sleep(_RESEND_SECONDS)
            else:
                self._outage.succeeded()
                return answer

    def _abandon(self) -> None:
        """Every claim now belongs to some other worker."""
        self.draining = True
        self.slots.withdraw()
        now = time.monotonic()
        for job in list(self.slots.running):
            job.interrupt(now)
        while self.slots.running and time.monotonic() < now + STUCK_SECONDS:
            time.sleep(_TICK_SECONDS)
