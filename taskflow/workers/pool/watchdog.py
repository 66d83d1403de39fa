"""The pool's thread that heeds its supervisor and keeps its tasks to their time."""

import logging
import sys
import time
import traceback
from multiprocessing.connection import Connection

from taskflow.core.bounds import MAX_TRACEBACK_CHARS
from taskflow.core.tasks.failures import Failure
from taskflow.sdk.handler import execution
from taskflow.store.execution.claims import Ending, Report
from taskflow.workers import processes
from taskflow.workers.messages import Drain, Retiring, Revoke, Stuck
from taskflow.workers.pool import programs
from taskflow.workers.pool.dispatcher import Dispatcher
from taskflow.workers.pool.jobs import Job
from taskflow.workers.shared_memory import SharedMemory

log = logging.getLogger("taskflow.worker")

_TICK_SECONDS = 0.1
# How long an interrupted handler has to end its programs in its own way.
_PROGRAMS_SECONDS = 0.5


class Watchdog:
    """Never talks to the store, so it keeps working through an outage."""

    def __init__(self, dispatcher: Dispatcher, shared: SharedMemory, pipe: Connection) -> None:
        self._dispatcher = dispatcher
        self._shared = shared
        self._pipe = pipe
        self._said_retiring = self._said_stuck = False
        # Set by a signal handler, which must not take locks.
        self.asked_to_stop_within: float | None = None

    def run(self) -> None:
        try:
            while True:
                self._look_around(time.monotonic())
                if self._pipe.poll(_TICK_SECONDS):
                    self._obey(self._pipe.recv())
        except (EOFError, OSError):
            log.error("The supervisor is gone")
            processes.exit_now(1)

    def _obey(self, message: Drain | Revoke) -> None:
        if isinstance(message, Drain):
            self._dispatcher.drain(message.seconds)
            return
        for job in list(self._dispatcher.slots.running):
            if message.tickets.issuperset(job.tickets) and not job.interrupted_at:
                job.interrupt(time.monotonic())
                self._shared.pulse = time.monotonic()

    def _look_around(self, now: float) -> None:
        self._shared.pulse = now
        dispatcher = self._dispatcher
        if self.asked_to_stop_within is not None:
            dispatcher.drain(self.asked_to_stop_within)
        running = list(dispatcher.slots.running)
        for job in running:
            if job.interrupted_at:
                if (task := job.task) and now - job.interrupted_at > _PROGRAMS_SECONDS:
                    programs.kill(task)
            elif now >= job.deadline:
                dispatcher.slots.report_early(job, _timed_out(job, now))
                job.interrupt(now)
            self._shared.pulse = time.monotonic()  # Killing many processes takes a while.
        if not dispatcher.draining and (stuck := [job for job in running if job.is_stuck(now)]):
            self._give_way(stuck, all_stuck=len(stuck) == len(running))
        if dispatcher.draining and not self._said_retiring:
            self._said_retiring = True
            self._pipe.send(Retiring())

    def _give_way(self, stuck: list[Job], all_stuck: bool) -> None:
        if not self._said_stuck:
            self._said_stuck = True
            claim = stuck[0].claim
            extra = {"task_id": claim.id}
            log.warning("%s will not stop; replacing its process", claim.name, extra=extra)
            self._pipe.send(Stuck())
        # With nothing to finish, its place is free at once. A blocked loop can run nothing more.
        if all_stuck or any(job.runner == "loop" for job in stuck):
            self._dispatcher.drain()


def _timed_out(job: Job, now: float) -> Report:
    message = f"the attempt ran past its timeout of {job.claim.timeout:g} s"
    failure = Failure("TaskTimeout", message, _whereabouts(job))
    is_final = job.definition and not job.definition.retries_timeouts
    ending: Ending = "permanent" if is_final else "timeout"
    return Report(job.claim, ending, b"", failure, now - job.started_at, lingering=True)


def _whereabouts(job: Job) -> str | None:
    """Where the handler's thread is, which is the one clue to why it takes so long."""
    frame = sys._current_frames().get(job.thread_id)
    if frame is None:
        return None
    frames = traceback.extract_stack(frame)
    ours = [n for n, each in enumerate(frames) if each.filename == execution.__file__]
    stack = "".join(traceback.format_list(frames[ours[-1] + 1 :] if ours else frames))
    text = f"Still running at (most recent call last):\n{stack[-MAX_TRACEBACK_CHARS + 100 :]}"
    return text.encode(errors="backslashreplace").decode()
