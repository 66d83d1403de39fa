"""The pool's thread that heeds its supervisor and keeps its tasks to their time."""

import logging
import sys
import time
import traceback
from multiprocessing.connection import Connection

from taskflow.core.bounds import MAX_TRACEBACK_CHARS
from taskflow.core.failures import Failure
from taskflow.sdk import execution
from taskflow.store.claims import Report
from taskflow.workers import processes
from taskflow.workers.dispatcher import Dispatcher
from taskflow.workers.jobs import Job
from taskflow.workers.ledger import Ledger
from taskflow.workers.messages import Drain, Retiring, Revoke

log = logging.getLogger("taskflow.worker")

_TICK_SECONDS = 0.1


class Watchdog:
    """Never talks to the store, so it keeps working through an outage."""

    def __init__(self, dispatcher: Dispatcher, ledger: Ledger, pipe: Connection) -> None:
        self._dispatcher = dispatcher
        self._ledger = ledger
        self._pipe = pipe
        self._said_retiring = False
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
            if job.claim.ticket in message.tickets and not job.interrupted_at:
                job.interrupt(time.monotonic())

    def _look_around(self, now: float) -> None:
        self._ledger.pulse = now
        dispatcher = self._dispatcher
        if self.asked_to_stop_within is not None:
            dispatcher.drain(self.asked_to_stop_within)
        for job in list(dispatcher.slots.running):
            if now >= job.deadline and not job.interrupted_at:
                dispatcher.slots.report_early(job, _timed_out(job, now))
                job.interrupt(now)
            elif job.is_stuck(now) and not dispatcher.draining:
                extra = {"task_id": job.claim.id}
                log.warning("%s will not stop; replacing its process", job.claim.name, extra=extra)
                dispatcher.drain()
        if dispatcher.draining and not self._said_retiring:
            self._said_retiring = True
            self._pipe.send(Retiring())


def _timed_out(job: Job, now: float) -> Report:
    message = f"the attempt ran past its timeout of {job.claim.timeout:g} s"
    failure = Failure("TaskTimeout", message, _whereabouts(job))
    return Report(job.claim, "timeout", b"", failure, now - job.started_at, lingering=True)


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
