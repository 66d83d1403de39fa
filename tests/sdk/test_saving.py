"""Steps that finish together are stored together, and each keeps its own outcome."""

import asyncio
import functools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskflow import AttemptRevoked
from taskflow.core.errors import StoreUnavailable
from taskflow.sdk.handler import saving
from taskflow.sdk.handler.context import RunningTask
from taskflow.store import tasks
from taskflow.store.execution import journal
from taskflow.store.tasks.steps import timeline
from tests.support.waiting import until


@pytest.mark.parametrize("loses_a_reply", [False, True])
def test_those_that_wait_go_in_one_script(app, store, worker, monkeypatch, loses_a_reply):
    app.task(lambda: None, name="job").submit_many([{}] * 6)
    attempts = [RunningTask(store, claim) for claim in worker.claim(6)]
    store.run(tasks.cancel(attempts[3].id))
    sizes, all_wait, answer = [], threading.Event(), store._answer

    def hold_the_first(call):
        if getattr(call, "name", None) != "save_steps":
            return answer(call)
        sizes.append(len(call.args["steps"]))
        assert all_wait.wait(30)
        reply = answer(call)
        if loses_a_reply:
            raise StoreUnavailable("the reply was lost")
        return reply

    monkeypatch.setattr(store, "_answer", hold_the_first)
    with ThreadPoolExecutor(6) as threads:
        steps = [threads.submit(attempts[0].step, "n", lambda: 0)]
        until(lambda: sizes)
        steps += [threads.submit(attempts[n].step, "n", abs, -n) for n in range(1, 6)]
        until(lambda: len(saving._lines[store]._places) == 6)
        all_wait.set()

    assert sizes == [1, 5]
    assert isinstance(steps[3].exception(), AttemptRevoked)
    assert store.run(journal.read(attempts[3].id)).steps == {}
    for n in (0, 1, 2, 4, 5):
        assert steps[n].result() == n
        assert store.run(journal.read(attempts[n].id)).steps == {"n": b"%d" % n}
        assert len(store.run(timeline(attempts[n].id)).items) == 1


def test_a_handler_that_is_interrupted_while_it_sends_holds_up_no_later_step(
    app, store, worker, monkeypatch
):
    app.task(lambda: None, name="job").submit_many([{}] * 2)
    first, second = (RunningTask(store, claim) for claim in worker.claim(2))
    answer = store._answer

    def interrupted(call):
        monkeypatch.setattr(store, "_answer", answer)
        raise KeyboardInterrupt

    assert first.step("warm", abs, -1) == 1
    monkeypatch.setattr(store, "_answer", interrupted)
    with pytest.raises(KeyboardInterrupt):
        first.step("n", abs, -1)

    assert second.step("n", abs, -2) == 2


def test_async_steps_go_together_and_a_cancelled_one_holds_none_up(app, store, worker, monkeypatch):
    app.task(lambda: None, name="job").submit_many([{}] * 50)
    attempts = [RunningTask(store, claim) for claim in worker.claim(50)]
    store.run(tasks.cancel(attempts[3].id))
    sizes, all_wait, answer = [], threading.Event(), store._answer

    def hold_the_first(call):
        if getattr(call, "name", None) == "save_steps":
            sizes.append(len(call.args["steps"]))
            assert all_wait.wait(30)
        return answer(call)

    async def run_all():
        steps = [
            asyncio.create_task(each.astep("n", asyncio.sleep, 0, n))
            for n, each in enumerate(attempts)
        ]
        await asyncio.to_thread(
            until, lambda: store in saving._lines and len(saving._lines[store]._places) == 50
        )
        steps[1].cancel()
        all_wait.set()
        return await asyncio.gather(*steps, return_exceptions=True)

    monkeypatch.setattr(store, "_answer", hold_the_first)
    first, cancelled, third, revoked, *rest = asyncio.run(run_all())
    assert sum(sizes) == 50 and len(sizes) <= 2
    assert isinstance(cancelled, asyncio.CancelledError) and isinstance(revoked, AttemptRevoked)
    assert [first, third, *rest] == [0, 2, *range(4, 50)]
    assert list(store.run(journal.read(attempts[49].id)).steps.values()) == [b"49"]


def sign_in(user, /, password, *unnamed, **options):
    pass


class Account:
    def sign_in(self, user, /, password, *unnamed, **options):
        pass


@pytest.mark.parametrize(
    "function", [sign_in, Account().sign_in, functools.wraps(sign_in)(lambda *_, **__: None)]
)
def test_the_timeline_names_the_arguments_of_any_kind_of_function(app, store, worker, function):
    handle = app.task(lambda: None, name="job").submit()
    RunningTask(store, worker.claim_one()).step("in", function, "ada", "hush", "hush", tries=2)
    (step,) = store.run(timeline(handle.id)).items
    assert json.loads(step.input_preview) == {"user": "ada", "password": "********", "tries": 2}
