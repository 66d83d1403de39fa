import stat
import subprocess
from contextlib import closing, contextmanager

import psutil
import pytest
import redis

from taskflow.core.errors import ConfigError, StoreUnavailable
from taskflow.local import embedded
from taskflow.local.embedded import EmbeddedStore
from taskflow.store import Store, maintenance, tasks
from taskflow.store.checks import diagnosis
from taskflow.store.tasks import submissions
from tests.support.servers import fetched, redis_program, shipped_options
from tests.support.simulation import new_task, submit
from tests.support.waiting import until


@contextmanager
def running(own, program=None):
    """Ends with `kill -9`."""

    def answers():
        assert server.poll() is None, own.last_words()
        try:
            return store.run(maintenance.ping())
        except StoreUnavailable:
            return False

    with (
        subprocess.Popen(own.command(program or redis_program(), "always")) as server,
        closing(Store(own.url, timeout=60)) as store,
    ):
        try:
            until(answers, "the server to start")
            yield store
        finally:
            server.kill()


def client(own):
    return redis.Redis.from_url(own.url, protocol=2)


@pytest.mark.parametrize("name", ["d", "a b%20#?é", "long" * 40])
def test_tasks_survive_a_kill_in_a_folder_of_any_name(tmp_path, name):
    with running(EmbeddedStore(tmp_path / name)) as store:
        task_id = submit(store)
    own = EmbeddedStore(tmp_path / name)
    with running(own) as store:
        assert store.run(tasks.get(task_id)).status == "pending"
        assert store.run(diagnosis.warnings()) == []
    own.socket.unlink()


def test_it_syncs_and_takes_a_quarter_of_the_memory_that_it_may_have(tmp_path, monkeypatch):
    options = shipped_options(tmp_path)
    assert 0 < int(options.get("maxmemory", 0)) <= psutil.virtual_memory().total / 4
    assert options["appendfsync"] == "always"

    (tmp_path / "memory.max").write_text("400000000\n")
    monkeypatch.setattr(embedded, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    assert shipped_options(tmp_path)["maxmemory"] == "100000000"


def test_only_its_owner_can_reach_it(tmp_path):
    own = EmbeddedStore(tmp_path)
    with running(own), client(own) as raw:
        assert raw.info("server")["tcp_port"] == 0
        for path in own.folder, own.socket.parent, own.socket:
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_link_in_place_of_the_socket_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "_SHORT_ROOT", tmp_path)
    folder = EmbeddedStore(tmp_path / ("long" * 40)).socket.parent
    folder.rmdir()
    folder.symlink_to(tmp_path)
    with pytest.raises(ConfigError, match="not a folder of your own"):
        EmbeddedStore(tmp_path / ("long" * 40))


def test_a_queued_task_of_100_bytes_costs_under_600(tmp_path):
    own = EmbeddedStore(tmp_path)
    with running(own) as store, client(own) as raw:

        def memory_after(count):
            batch = [new_task(payload={"text": "x" * 89}) for _ in range(count)]
            assert len(batch[0].payload) == 100
            store.run(submissions.submit(batch))
            store.close()
            memory = raw.info("memory")
            return memory["used_memory"] - memory["mem_aof_buffer"]

        before = memory_after(1000)
        assert (memory_after(15_000) - before) / 15_000 < 600


@pytest.mark.opt_in
def test_data_moves_between_redis_and_valkey(tmp_path):
    own = EmbeddedStore(tmp_path)
    valkey = fetched("valkey-server>=8") / "bin" / "valkey-server"
    task_ids = []
    for program in valkey, redis_program(), valkey:
        with running(own, program) as store, client(own) as raw:
            task_ids.append(submit(store))
            assert all(store.run(tasks.get(each)).status == "pending" for each in task_ids)
            raw.bgrewriteaof()
            until(lambda: not raw.info("persistence")["aof_rewrite_in_progress"])
