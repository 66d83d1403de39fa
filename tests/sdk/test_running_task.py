import asyncio
import contextvars
import logging
from datetime import date

import pytest

from taskflow import AttemptRevoked, InvalidInput, Taskflow, current_task
from tests.support.simulation import exhaust
from tests.support.waiting import until

log = logging.getLogger("shop")


def test_a_handler_knows_its_attempt(app, work, store):
    seen = []

    @app.task(max_retries=1, backoff={"base": 0})
    def job():
        task = current_task()
        seen.append((task.id, task.name, task.attempt, task.will_retry))
        raise ValueError

    handle = job.submit()
    work()
    exhaust(store)
    work()
    assert seen == [(handle.id, "job", 1, True), (handle.id, "job", 2, False)]


def test_progress_and_logs_show_while_the_task_runs(app, work):
    @app.task
    def job():
        for done in range(501):
            current_task().progress(done / 1000, f"{done} rows")
        log.warning("half %s", "way")
        until(lambda: handle.logs() and handle.get().progress.note == "500 rows")
        return handle.get().progress.fraction

    handle = job.submit()
    work()
    log.warning("outside any task")
    assert handle.result() == 0.5
    assert [(line.logger, line.level, line.attempt, line.message) for line in handle.logs()] == [
        ("shop", "WARNING", 1, "half way")
    ]


def test_a_log_is_capped_and_takes_any_text(app, work):
    @app.task
    async def job():
        for n in range(1100):
            log.warning("line %d", n)
        log.warning("\udc80 redis://u:hunter2@h %s end", "x" * 10_000)

    handle = job.submit()
    work()
    first, *_, last = lines = handle.logs()
    assert (len(lines), first.message) == (1000, "line 101")
    assert len(last.message) < 2100 and last.message.endswith("end")
    assert "hunter2" not in last.message


@pytest.mark.parametrize("fraction", [-0.1, 50, float("nan")])
def test_progress_is_a_fraction(app, work, fraction):
    app.task(lambda: current_task().progress(fraction), name="job").submit()
    assert work()[0].failure.type == InvalidInput.__name__


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_a_retry_skips_the_steps_that_succeeded(app, work, store, kind):
    calls, seen = [], []

    def book(day) -> date:
        calls.append(day)
        return date(2030, 1, day)

    async def abook(day) -> date:
        return book(day)

    def finish(*results):
        seen.append(results)
        assert current_task().attempt == 2

    def job():
        finish(current_task().step("book", book, 2), current_task().step("pair", lambda: (1, 2)))

    async def ajob():
        pair = await current_task().astep("pair", lambda: asyncio.sleep(0, (1, 2)))
        finish(await current_task().step("book", abook, 2), pair)

    handle = app.task(job if kind == "sync" else ajob, backoff={"base": 0}).submit()
    work()
    exhaust(store)
    work()
    assert (handle.get().status, calls) == ("completed", [2])
    assert seen == [(date(2030, 1, 2), [1, 2])] * 2


def test_a_step_whose_result_cannot_be_stored_is_not_repeated(app, work):
    handle = app.task(lambda: current_task().step("charge", object), name="job").submit()
    work()
    assert handle.get().status == "failed"
    assert "the step 'charge' ran but was not stored" in handle.get().error.message


def test_a_revoked_attempt_can_change_nothing_and_finds_out(app, work):
    follow_up = app.task(lambda: None, name="follow_up")

    def submit_workflow():
        flow = app.workflow()
        flow.add(follow_up)
        flow.submit()

    @app.task
    def job():
        handle.cancel()
        for change in (
            follow_up.submit,
            lambda: follow_up.submit_many([{}] * 600),
            lambda: asyncio.run(follow_up.asubmit()),
            lambda: Taskflow().submit("cpu.fibonacci", {"n": 1}),
            submit_workflow,
            lambda: current_task().step("charge", int),
        ):
            with pytest.raises(AttemptRevoked):
                change()
        current_task().progress(0.5)
        return until(lambda: current_task().cancelled)

    handle = job.submit()
    assert [(report.failure, report.result) for report in work()] == [(None, b"true")]
    assert (app.metrics().totals.submitted, handle.get().progress) == (1, None)


def test_a_handler_can_submit_to_another_tenant(app, work):
    other = Taskflow(tenant="other")
    app.task(lambda: other.submit("job", allow_unknown=True).id, name="relay").submit()
    work()
    assert (other.metrics().tasks.pending, app.metrics().tasks.completed) == (1, 1)


def test_work_that_outlives_its_handler_can_still_submit(app, work):
    contexts = []
    job = app.task(lambda: contexts.append(contextvars.copy_context()), name="job")
    job.submit()
    work()
    assert contexts[0].run(job.submit).get().status == "pending"
