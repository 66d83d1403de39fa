"""When an async handler is suspended: not while a branch is busy, and at once when none is."""

import asyncio
import inspect
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from taskflow import TaskFailed, Taskflow, current_task, testing
from taskflow.sdk.handler import suspension
from taskflow.sdk.handler.loop import HandlerLoop


@pytest.fixture
def app(monkeypatch):
    """A branch that is wrongly taken to be busy keeps the test from ending."""
    monkeypatch.setattr(suspension, "_GRACE_SECONDS", math.inf)
    return Taskflow()


def declare(app, handler, loop):
    if loop == "the worker's":
        return app.task(handler, name="job")
    run = asyncio.run if loop == "asyncio" else pytest.importorskip("uvloop").run
    return app.task(lambda: run(handler()), name="job")


async def gathered(work):
    return await asyncio.gather(
        *work,
    )


async def grouped(work):
    async with asyncio.TaskGroup() as group:
        branches = [group.create_task(each) for each in work]
    return [each.result() for each in branches]


async def waited_for(work):
    branches = list(map(asyncio.create_task, work))
    await asyncio.wait(branches)
    return [each.result() for each in branches]


async def as_they_end(work):
    return [await each for each in asyncio.as_completed(work)]


async def one_by_one(work):
    return [await each for each in list(map(asyncio.create_task, work))]


async def gathered_later(work):
    both = asyncio.gather(*work)
    await asyncio.sleep(0)
    return await both


@pytest.fixture
def slow_read(monkeypatch):
    """A blocking call that lasts until the branches have been looked at a few times."""
    looks, look = threading.Semaphore(0), suspension.Branches

    def counted(owns):
        looks.release()
        return look(owns)

    def read():
        while looks.acquire(blocking=False):
            pass
        for _ in range(3):
            assert looks.acquire(timeout=15), "the branch was given up on"

    monkeypatch.setattr(suspension, "Branches", counted)
    return read


def in_executor(read):
    return asyncio.get_running_loop().run_in_executor(None, read)


def check_both_waits_begin(app, job):
    with testing.queue(app) as queue:
        handle = job.submit()
        assert queue.drain() == testing.Drained(suspended=1)
        assert sorted(each.label for each in handle.steps()) == ["first", "second"]
        for name in ("first", "second"):
            handle.signal(name, name)
        queue.drain()
        assert sorted(handle.result()) == ["first", "second"]


@pytest.mark.parametrize(
    ("join", "loop"),
    [
        *[(each, "the worker's") for each in (waited_for, one_by_one, gathered_later)],
        *[(each, "asyncio") for each in (gathered, waited_for, as_they_end)],
        *[(each, "uvloop") for each in (gathered, grouped)],
    ],
)
def test_a_branch_that_reads_first_still_begins_its_wait(app, slow_read, join, loop):
    async def second():
        if not current_task().claim.resumed:
            await in_executor(slow_read)
        return await current_task().areceive("second")

    async def handler():
        return await join([current_task().areceive("first"), second()])

    check_both_waits_begin(app, declare(app, handler, loop))


@pytest.mark.parametrize(
    "reading",
    [
        in_executor,
        asyncio.to_thread,
        lambda read: asyncio.gather(in_executor(read)),
        lambda read: asyncio.wait([in_executor(read)]),
        lambda read: asyncio.wait_for(in_executor(read), 60),
    ],
)
def test_a_read_is_not_taken_for_a_join_of_the_branch_beside_it(app, slow_read, reading):
    @app.task
    async def job():
        task = current_task()
        first = asyncio.create_task(task.areceive("first"))
        if not task.claim.resumed:
            await reading(slow_read)
        return [await task.areceive("second"), await first]

    check_both_waits_begin(app, job)


def in_own_thread(read):
    threads = ThreadPoolExecutor(1)
    reading = asyncio.wrap_future(threads.submit(read))
    threads.shutdown(wait=False)
    return reading


async def first_of(*futures):
    await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)


@pytest.mark.parametrize(
    ("begin", "race"),
    [
        (in_executor, lambda *futures: next(asyncio.as_completed(futures))),
        (in_own_thread, first_of),
    ],
)
def test_a_wait_may_lose_a_race_to_what_was_begun_earlier(app, slow_read, begin, race):
    @app.task
    async def job():
        signal, reading = asyncio.create_task(current_task().areceive("never")), begin(slow_read)
        await asyncio.sleep(0)
        await race(signal, reading)
        signal.cancel()

    with testing.queue(app) as queue:
        job.submit()
        assert queue.drain() == testing.Drained(completed=1)


@pytest.mark.parametrize("is_given", [False, True])
def test_a_branch_that_queues_behind_other_tasks_still_begins_its_wait(app, slow_read, is_given):
    client = SimpleNamespace(connections=asyncio.Semaphore(0))

    async def second(given):
        if not current_task().claim.resumed:
            in_executor(slow_read).add_done_callback(lambda _: client.connections.release())
            await (given or client.connections).acquire()
        return await current_task().areceive("second")

    @app.task
    async def job():
        queueing = second(client.connections if is_given else None)
        return await asyncio.gather(current_task().areceive("first"), queueing)

    check_both_waits_begin(app, job)


def wrapping_factory(loop, coroutine, **options):
    async def traced():
        return await coroutine

    return asyncio.Task(traced(), loop=loop, **options)


@pytest.mark.parametrize(
    "factory", [wrapping_factory, *filter(None, [getattr(asyncio, "eager_task_factory", None)])]
)
def test_an_application_may_set_a_task_factory_and_run_tasks_of_its_own(app, factory):
    background = []

    @app.on_startup
    async def start():
        asyncio.get_running_loop().set_task_factory(factory)
        background.append(asyncio.create_task(asyncio.Event().wait()))

    @app.task
    async def job():
        return await gathered(map(current_task().areceive, ["first", "second"]))

    check_both_waits_begin(app, job)


def test_a_branch_that_never_stops_delays_the_suspension_only_so_long(app, monkeypatch):
    monkeypatch.setattr(suspension, "_GRACE_SECONDS", 0.01)

    @app.task
    async def job():
        heartbeat = asyncio.create_task(asyncio.Event().wait())
        try:
            return await gathered(map(current_task().areceive, ["first", "second"]))
        finally:
            heartbeat.cancel()

    with testing.queue(app) as queue:
        job.submit()
        assert queue.drain() == testing.Drained(suspended=1)


def test_a_timeout_that_is_over_and_done_with_is_not_refused(app):
    @app.task
    async def job():
        async with asyncio.timeout(3600):
            await asyncio.wait_for(asyncio.sleep(0), 3600)
        return await gathered(map(current_task().areceive, ["first", "second"]))

    check_both_waits_begin(app, job)


def test_wait_for_is_refused_on_a_loop_of_the_handler_s_own_too(app):
    async def handler():
        await asyncio.wait_for(current_task().areceive("go"), 3600)

    job = declare(app, handler, "asyncio")
    with testing.queue(app) as queue:
        handle = job.submit()
        queue.drain()
        with pytest.raises(TaskFailed, match="give areceive a timeout"):
            handle.result()


def test_libraries_can_still_inspect_a_task():
    async def nap():
        await asyncio.sleep(3600)

    async def look():
        task = asyncio.create_task(nap())
        assert inspect.getcoroutinestate(task.get_coro()) == inspect.CORO_CREATED
        await asyncio.sleep(0)
        assert [frame.f_code for frame in task.get_stack()] == [nap.__code__]
        assert "nap() running at" in repr(task)

    with asyncio.Runner(loop_factory=HandlerLoop) as runner:
        runner.run(look())
