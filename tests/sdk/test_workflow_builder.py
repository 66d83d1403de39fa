import asyncio

import pytest

from taskflow import InvalidInput, PermanentError, TaskCancelled, TaskFailed, current_task


@pytest.fixture
def square(app):
    return app.task(lambda n: n * n, name="square")


@pytest.fixture
def collect(app):
    return app.task(lambda: list(current_task().upstream.values()), name="collect")


@pytest.fixture
def broken(app):
    @app.task
    def broken(mended: bool = False):
        if not mended:
            raise PermanentError("broken")

    return broken


def test_a_fan_in_reads_its_parts_in_the_order_added(app, square, collect, work):
    flow = app.workflow()
    total = flow.add(collect).after(flow.add(square, n) for n in range(12))
    run = flow.submit()
    assert run[total].get().waiting_for == "dependencies"
    work()
    assert run[total].result() == [n * n for n in range(12)]
    assert (run.get().status, run.result()["square-4"]) == ("completed", 9)


def test_a_chain_passes_results_by_label(app, square, work):
    @app.task
    def add_one(to: str):
        return current_task().upstream[to] + 1

    flow = app.workflow()
    first = flow.add(square.options(priority="low"), 3).named("nine")
    second = flow.add("add_one", {"to": first.label}, priority="high")
    flow.chain(first, second, flow.add(add_one, second.label))
    run = asyncio.run(flow.asubmit())
    work()
    expected = {"nine": 9, "add_one": 10, "add_one-2": 11}
    assert asyncio.run(run.aresult()) == app.workflow_handle(run.id).result() == expected
    assert run[second].get().priority == "high"


def test_a_single_task_reads_its_dependencies_by_id(app, square, work):
    parent = square.submit(4)
    child = app.task(lambda: dict(current_task().upstream), name="child")
    handle = child.options(depends_on=[parent]).submit()
    work()
    assert handle.result() == {parent.id: 16}


def test_a_dead_letter_holds_its_descendants_until_it_is_mended(app, broken, collect, work):
    flow = app.workflow()
    flow.add(collect).after(flow.add(broken))
    run = flow.submit()
    work()
    with pytest.raises(TaskFailed):
        run.result()
    assert run.retry() == 1
    work()
    app.dlq.retry(run["broken"].id, payload={"mended": True})
    work()
    assert run.result() == {"broken": None, "collect": [None]}


def test_a_task_that_always_runs_sees_how_its_parents_ended(app, broken, work):
    @app.task
    def clean_up():
        upstream = current_task().upstream
        outcome = upstream.outcome("broken")
        return [upstream["broken"], outcome.status, outcome.error.message, upstream.get("other", 0)]

    flow = app.workflow()
    last = flow.add(clean_up.options(run_if="always")).after(flow.add(broken))
    run = flow.submit()
    work()
    assert run[last].result() == [None, "failed", "broken", 0]


def test_each_submit_is_new_unless_it_repeats_a_key(app, square, collect):
    flow = app.workflow()
    flow.add(collect).after(flow.add(square, 2))
    assert flow.submit()["square"] != flow.submit()["square"]
    first, again = flow.submit(idempotency_key="k"), flow.submit(idempotency_key="k")
    assert (first.id, first.tasks) == (again.id, again.tasks)
    assert first.cancel() == 2
    with pytest.raises(TaskCancelled):
        first.result()


def test_a_bad_graph_is_refused_whole(app, square):
    flow = app.workflow()
    first, second = flow.add(square, 1), flow.add(square, 2)
    with pytest.raises(InvalidInput, match="Field required"):
        flow.add(square)
    with pytest.raises(InvalidInput, match="task_id: a workflow's tasks are always new"):
        flow.add(square.options(task_id="task_mine"), 3)
    with pytest.raises(InvalidInput, match="another task is labelled 'square'"):
        second.named("square")
    with pytest.raises(InvalidInput, match="nodes of this workflow"):
        first.after(app.workflow().add(square, 1))
    flow.chain(first, second, first)
    with pytest.raises(InvalidInput, match="depend on each other: square"):
        flow.submit()
    flow.add("sqare")
    with pytest.raises(InvalidInput, match=r"tasks\.sqare\.type: no task is named"):
        flow.submit()
    assert app.metrics().totals.submitted == 0
