"""Running jobs, a limited number at a time.

A slot is not tied to a thread. Whoever holds one takes job after job from the shared backlog, and
passes the slot between the thread pool and the event loop as the next job requires. So a short
task costs no lock, future or context switch of its own.
"""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from typing import Any

from taskflow.core.tasks.failures import describe
from taskflow.sdk.handler import batch, blocking, execution, large_results
from taskflow.sdk.handler.blocking import Blocked, Unblocked
from taskflow.sdk.handler.context import RunningTask
from taskflow.store.execution.claims import Report
from taskflow.workers.pool import programs
from taskflow.workers.pool.application import Application
from taskflow.workers.pool.isolation import Isolation
from taskflow.workers.pool.jobs import Job
from taskflow.workers.pool.loans import MOST_LOANS, Loans
from taskflow.workers.pool.turns import line_up
from taskflow.workers.shared_memory import SharedMemory


class Slots:
    def __init__(
        self, application: Application, shared: SharedMemory, wake: threading.Event
    ) -> None:
        """Sets `wake` when the backlog is down to `low_water` and a job has ended."""
        self.backlog: deque[Job] = deque()
        self.running: set[Job] = set()
        self.ended: deque[tuple[Job, Report]] = deque()
        # Below zero while handlers that have waited are back, and their slots' borrowers run on.
        self.free = application.assignment.concurrency
        self.low_water = 0
        self._application = application
        self._shared = shared
        self._wake = wake
        self._free_lock = threading.Lock()
        self._threads = ThreadPoolExecutor(self.free + MOST_LOANS, "taskflow-slot")
        # Jobs that have a slot, and wait for a thread. Threads are called one after another, since
        # waking each costs more than a short job, and the first may well get through them all.
        self._unthreaded: deque[Job] = deque()
        self._has_called_thread = False
        # The same for the event loop, which keeps no task alive by itself.
        self._for_loop: deque[Job] = deque()
        self._has_called_loop = False
        self._attempts: dict[asyncio.Task[Any], Job] = {}
        self._context = Context()
        self.loans = Loans(self.free, self.running, self._lend, self._take_back)
        # Set by a loan, after which what is claimed ahead would keep the awaited task waiting.
        self.has_lent = False
        self._isolation = Isolation(application.assignment, self.loans.hear)
        blocking.listener = self._hear

    def add(self, jobs: Sequence[Job]) -> None:
        line_up(self.backlog, jobs)
        with self._free_lock:
            count = max(0, min(self.free, len(self.backlog)))
            self.free -= count
        for _ in range(count):
            self._pass_slot(self._next_job())

    def withdraw(self) -> list[Job]:
        """Take back the jobs that have not started, last first."""
        jobs = []
        while True:
            try:
                jobs.append(self.backlog.pop())
            except IndexError:
                return jobs

    def report(self, job: Job, report: Report) -> None:
        """Queue a job's outcome for the store, which hears of each element of a batch by itself."""
        if job.definition and job.definition.entry.batch:
            self.ended.extend([(job, each) for each in batch.split(report)])
        else:
            self.ended.append((job, report))

    def report_early(self, job: Job, report: Report) -> None:
        """Report the outcome of a job that still holds its slot."""
        self.report(job, report)
        self._wake.set()

    def close(self) -> None:
        self._isolation.close()

    def _hear(self, task: RunningTask, news: Blocked | Unblocked) -> str | None:
        job = next((job for job in list(self.running) if job.task is task), None)
        return self.loans.hear(job, news) if job else None

    def _lend(self) -> None:
        self.has_lent = True
        self._pass_slot(self._next_job())
        self._wake.set()

    def _take_back(self) -> None:
        with self._free_lock:
            self.free -= 1

    def _next_job(self) -> Job | None:
        """Starts the clock on the next job, or gives up the caller's slot."""
        if self.free < 0:
            with self._free_lock:
                if self.free < 0:
                    self.free += 1
                    return None
        while True:
            try:
                job = self.backlog.popleft()
                break
            except IndexError:
                with self._free_lock:
                    if not self.backlog:
                        self.free += 1
                        return None
        job.started_at = time.monotonic()
        job.deadline = job.started_at + job.claim.timeout
        assert job.definition
        job.task = execution.begin(job.definition, self._application.store, job.claim, job.deadline)
        self._shared.start(job.cell, job.claim.ticket, job.deadline, len(job.claim.elements) > 1)
        self.running.add(job)
        return job

    def _pass_slot(self, job: Job | None) -> None:
        if job and job.runner == "loop":
            self._for_loop.append(job)
            if not self._has_called_loop:
                self._has_called_loop = True
                self._application.loop.call_soon_threadsafe(self._start_on_loop)
        elif job:
            self._unthreaded.append(job)
            self._call_thread()

    def _call_thread(self) -> None:
        if not self._has_called_thread:
            self._has_called_thread = True
            self._threads.submit(self._serve)

    def _serve(self) -> None:
        self._has_called_thread = False
        self._work_on_thread(None)

    def _end(self, job: Job, report: Report) -> Job | None:
        if job.task in programs.by_attempt:
            programs.end(job.task, report.ending == "completed")
        self._shared.end(job.cell)
        self.report(job, report)
        self.running.discard(job)
        if self.loans.waits:
            self.loans.end(job)
        if not job.claim.elements:
            job.task = job.kill = None  # Freeing them now is much cheaper than once they are cold.
        following = self._next_job()
        if len(self.backlog) <= self.low_water and not self._wake.is_set():
            self._wake.set()
        return following

    def _work_on_thread(self, job: Job | None) -> None:
        unthreaded = self._unthreaded
        while True:
            if job and job.runner == "loop":
                self._pass_slot(job)
            elif job:
                unthreaded.append(job)
            try:
                job = unthreaded.popleft()
            except IndexError:
                return
            if unthreaded and not self._has_called_thread:
                self._call_thread()
            report = _report_of(job, self._run_here, job)
            job = self._end(job, self._stored(job, report))

    def _run_here(self, job: Job) -> Report:
        assert job.definition and job.task
        if job.runner == "process":
            return self._isolation.run(job)
        job.thread_id, application = threading.get_ident(), self._application
        return application.baseline.copy().run(
            execution.run, job.definition, job.task, application.traced, partial(self._wait, job)
        )

    def _stored(self, job: Job, report: Report) -> Report:
        """The job keeps its slot meanwhile, so that an outage cannot pile results up in memory."""
        if not large_results.has_any(report):
            return report
        assert job.task
        job.deadline = math.inf  # The handler has ended in time.
        self._shared.start(job.cell, job.claim.ticket, job.deadline, len(job.claim.elements) > 1)
        return _report_of(job, large_results.put_away, job.task, report)

    def _wait(self, job: Job, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """For a plain function that gives an awaitable, as an async one under a decorator does."""
        job.thread_id = 0  # Where the thread is says nothing of the handler.
        return self._application.wait(coroutine, on_start=job.stop_with)

    def _start_on_loop(self) -> None:
        self._has_called_loop = False
        while self._for_loop:
            self._work_on_loop(self._for_loop.popleft())

    def _work_on_loop(self, job: Job) -> None:
        application = self._application
        attempt = application.loop.create_task(
            self._attempt(job), context=application.baseline.copy()
        )
        attempt.add_done_callback(self._end_cancelled)
        self._attempts[attempt] = job
        job.stop_with(partial(application.loop.call_soon_threadsafe, attempt.cancel))

    async def _attempt(self, job: Job) -> None:
        """It ends its job itself, since a callback would cost a turn of the loop."""
        assert job.definition and job.task
        report = await execution.arun(job.definition, job.task, self._application.traced)
        attempt = job.task.runner
        assert isinstance(attempt, asyncio.Task)
        attempt.remove_done_callback(self._end_cancelled)
        self._context.run(self._end_on_loop, self._attempts.pop(attempt), report)

    def _end_cancelled(self, attempt: asyncio.Task[Any]) -> None:
        job = self._attempts.pop(attempt)
        self._end_on_loop(job, _report_of(job, attempt.result))

    def _end_on_loop(self, job: Job, report: Report) -> None:
        if job.task in programs.by_attempt or large_results.has_any(report):  # Either blocks.
            self._threads.submit(
                lambda: self._work_on_thread(self._end(job, self._stored(job, report)))
            )
            return
        following = self._end(job, report)
        if following and following.runner == "loop":
            self._work_on_loop(following)
        else:
            self._pass_slot(following)


def _report_of(job: Job, run: Callable[..., Report], *args: Any) -> Report:
    """Whatever happens, the job must be reported and its slot must go on."""
    try:
        return run(*args)
    except BaseException as error:
        seconds = time.monotonic() - job.started_at
        failure = describe(error, (job.task or job.claim).mask)
        return Report(job.claim, "error", failure=failure, seconds=seconds)
