import os
import signal
import warnings
from contextlib import suppress

import pytest

from taskflow.core.errors import StoreUnavailable
from taskflow.store import maintenance, tasks
from taskflow.store.checks import diagnosis
from tests.store.topology.groups import SentinelGroup
from tests.support.simulation import submit
from tests.support.waiting import until


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    with SentinelGroup(tmp_path_factory.mktemp("sentinel")) as group:
        yield group


def holds(server, task_id):
    server("SELECT", 3)
    return server("EXISTS", f"taskflow:{{default}}:task:{task_id}")


def test_tasks_go_to_the_database_that_the_url_names(group, open_both):
    for store in open_both(group.url):
        assert holds(group.primary, submit(store))


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("/jobs/", "/other/", "No such master"),
        ("hunter3", "hunter4", "too few Sentinels .* invalid username-password"),
        ("hunter2", "hunter4", "unavailable: invalid username-password"),
    ],
)
def test_a_wrong_name_or_password_is_explained(group, open_both, right, wrong, cause):
    for store in open_both(group.url.replace(right, wrong)):
        with pytest.raises(StoreUnavailable, match=cause) as caught:
            submit(store)
        assert "hunter" not in str(caught.value)


def test_a_plain_url_that_names_a_sentinel_is_explained(group, open_both):
    store, _ = open_both(f"redis://:admin@127.0.0.1:{group.sentinels[0].port}")
    assert "redis+sentinel://" in store.run(diagnosis.warnings())[0]


def test_one_silent_sentinel_stops_nothing_but_two_stop_writes(group, open_both):
    def is_refused(store):
        try:
            store.run(maintenance.ping())
        except StoreUnavailable:
            return True

    first, second, _ = (sentinel.process for sentinel in group.sentinels)
    hasty = open_both(group.url, timeout=1)
    try:
        first.send_signal(signal.SIGSTOP)
        for store in hasty:
            until(lambda store=store: not is_refused(store))
        second.send_signal(signal.SIGSTOP)
        for store in hasty:
            until(lambda store=store: is_refused(store))
    finally:
        first.send_signal(signal.SIGCONT)
        second.send_signal(signal.SIGCONT)
    for store in hasty:
        until(lambda store=store: not is_refused(store))


def test_a_child_forked_during_a_survey_finds_the_primary_by_itself(group, open_both):
    store, _ = open_both(group.url, timeout=20)
    for sentinel in group.sentinels:
        sentinel.process.send_signal(signal.SIGSTOP)
    try:
        store._topology.survey()
        with warnings.catch_warnings(action="ignore"):  # Of forking a process that has threads.
            child = os.fork()
        if not child:
            with suppress(BaseException):
                submit(store)
                os._exit(0)
            os._exit(1)
    finally:
        for sentinel in group.sentinels:
            sentinel.process.send_signal(signal.SIGCONT)
    assert os.waitpid(child, 0)[1] == 0
    assert holds(group.primary, submit(store))


@pytest.mark.faults
def test_clients_leave_a_replaced_primary_that_still_takes_writes(tmp_path, open_both):
    with SentinelGroup(tmp_path) as group:
        stores, careful = open_both(group.url), open_both(group.url, timeout=0.5, replicas=1)
        earlier = [submit(store) for store in open_both(group.url, replicas=2)]
        # The Sentinels and replicas are shut out, while Taskflow's connections stay open.
        group.hasten_failover()
        group.primary("ACL", "SETUSER", "default", "off")
        group.primary("CLIENT", "KILL", "USER", "default")

        for store in careful:  # They may be refused, or already know better.
            with suppress(StoreUnavailable):
                assert not holds(group.primary, submit(store))
        for store in stores:
            until(lambda store=store: not holds(group.primary, submit(store)), "a new primary")
        assert group.primary.info()["role"] == "master"
        for store in stores:
            assert not any(holds(group.primary, submit(store)) for _ in range(20))
            assert all(store.run(tasks.get(task_id)) for task_id in earlier)
