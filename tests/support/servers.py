"""Servers of the tests' own, on free loopback ports."""

import os
import socket
import subprocess
from functools import cache

import psutil
import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from taskflow.core.errors import ConfigError
from taskflow.local import programs
from taskflow.local.embedded import EmbeddedStore
from tests.support.waiting import until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetched(spec):
    """The prefix of a conda-forge package. Skips the test if it cannot be had."""
    try:
        return programs.fetch(spec)
    except ConfigError as error:
        pytest.skip(str(error))


def small_program(path):
    """One of those that the default run needs. A fetch costs seconds, whatever it brings."""
    return fetched("nginx=1.30 docker-compose redis-server<7") / path


@cache
def redis_program():
    """`TASKFLOW_TEST_SERVER` picks the server: a path, or `valkey` for the current Valkey."""
    chosen = os.environ.get("TASKFLOW_TEST_SERVER")
    if chosen == "valkey":
        return fetched("valkey-server>=8") / "bin" / "valkey-server"
    try:
        return chosen or programs.find_server()
    except ConfigError as error:
        pytest.skip(str(error))


def shipped_options(folder):
    """What `taskflow up` tells its server about memory and the disk, for `RedisServer`."""
    _, *words = EmbeddedStore(folder).command("server")
    options = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
    for name in ("port", "unixsocket", "unixsocketperm", "dir", "logfile"):
        del options[name]
    return options


class RedisServer:
    """Options are the server's own, with `_` for `-`: `RedisServer(path, appendonly="yes")`."""

    def __init__(self, folder, program=None, **options):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.program = folder, program or redis_program()
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = self._new_client()
        self.options = {"save": "", **options}
        self.process = None

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port)]
        for name, value in self.options.items():
            command += [f"--{name.replace('_', '-')}", *(str(value).split() or [""])]
        # Python ignores SIGXFSZ, and so must the server, for `fill_disk`.
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, restore_signals=False
            )
        until(self._answers, "Redis to start")
        return self

    def kill(self):
        self.client.close()
        if self.process:
            self.process.kill()
            self.process.wait()

    def fill_disk(self, room):
        """Until it is restarted, its append-only file can grow by only this many bytes."""
        log = max(
            self.folder.glob("appendonlydir/*.incr.aof"), key=lambda file: file.stat().st_mtime
        )
        size = log.stat().st_size + room
        psutil.Process(self.process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, size))

    def _new_client(self):
        return redis.Redis("127.0.0.1", self.port, protocol=2, retry=Retry(NoBackoff(), 0))

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "server.log").read_text()
        try:
            # The port could have gone to some other server since it was found free.
            with self._new_client() as client:
                info = client.info()
            return info["process_id"] == self.process.pid and not info.get("loading")
        except redis.ConnectionError:
            return False

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
