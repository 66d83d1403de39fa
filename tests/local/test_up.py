import fcntl
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest
import redis

from taskflow import StoreUnavailable, Taskflow
from taskflow.cli.support.client import ClientSettings
from tests.support.servers import free_port, redis_program
from tests.support.stack import Process
from tests.support.waiting import until

TASKS = '''
import time
from pathlib import Path
from taskflow import Taskflow

app = Taskflow()

@app.task
def gated(gate: str) -> str:
    """Ends once a file exists."""
    Path(f"{gate}.started").touch()
    while not Path(gate).exists():
        time.sleep(0.02)
    return gate
'''


@pytest.fixture
def up(tmp_path, monkeypatch):
    """Starts `taskflow up` in a folder whose own `api` package holds a task."""
    redis_program()
    monkeypatch.setenv("TASKFLOW_STORE_TIMEOUT", "30")
    Path("api").mkdir()
    Path("api/__init__.py").write_text(TASKS)
    started = []

    def start(*arguments, wait=True, port=None):
        port = port or free_port()
        command = [sys.executable, "-P", "-m", "taskflow", "up", "--port", str(port), *arguments]
        process = Process(command, tmp_path / f"up-{len(started)}.log")
        process.port = port
        started.append(process)
        if wait:
            await_up(process)
        return process

    yield start
    for process in started:
        process.terminate()
        Path("gate").touch()
        process.wait()
        print(process.output)


def await_up(process):
    banner = f"Taskflow is up at http://127.0.0.1:{process.port}\n"
    process.until(lambda: banner in process.output, "the URL")


def only_line(process):
    assert process.wait() == 1
    (line,) = process.output.splitlines()
    return line


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_gated(shell):
    task_id = shell.json("submit gated --gate gate")["task_id"]
    until(Path("gate.started").exists, "the task to start")
    return task_id


def outcomes(shell, task_id):
    return [attempt["outcome"] for attempt in shell.json(f"status {task_id}")["attempts"]]


def test_ctrl_c_lets_tasks_finish_stops_everything_and_keeps_everything(up, shell):
    first = up("api", "--data-dir", "elsewhere")
    assert shell.json("submit cpu fibonacci --n 30 --wait")["result"]["result"] == 832040
    assert "warning" not in shell("doctor")
    later = Taskflow().submit("cpu.fibonacci", {"n": 5}, delay=3600)
    words = ["b" * 2**20, "a"]
    large = Taskflow().submit("cpu.sort", {"values": words})
    assert large.result(60)["result"] == sorted(words)
    assert any(Path("elsewhere/blobs").iterdir())
    running = start_gated(shell)
    assert f"another `taskflow up` (pid {first.pid})" in only_line(
        up("--data-dir", "elsewhere", wait=False)
    )

    family = descendants(first)
    first.signal_all(signal.SIGINT)
    first.until(lambda: "running tasks have" in first.output, "the worker to drain")
    Path("gate").touch()
    assert first.wait() == 0
    until(lambda: all(map(has_ended, family)), "its processes to end")
    with pytest.raises(StoreUnavailable, match="unix://"):
        Taskflow().submit("cpu.fibonacci", {"n": 5})
    assert ClientSettings.load().api_url() == f"http://127.0.0.1:{first.port}"

    up("api", "--data-dir", "elsewhere")
    assert outcomes(shell, running) == ["completed"]
    assert later.get().waiting_for == "time"


@pytest.mark.faults
def test_after_kill_9_nothing_is_left_and_a_restart_waits_its_turn(up, shell):
    first = up("api")
    running = start_gated(shell)
    family = descendants(first)
    first.kill()
    first.wait()

    second = up("api", wait=False, port=first.port)
    second.until(lambda: "Waiting for the last run" in second.output, "it to wait")
    Path("gate").touch()
    await_up(second)
    until(lambda: all(map(has_ended, family)), "the first run's processes to end")
    assert outcomes(shell, running) == ["completed"]


@pytest.mark.faults
def test_a_dead_store_is_replaced_and_a_second_ctrl_c_does_not_wait(up, shell, monkeypatch):
    monkeypatch.setenv("TASKFLOW_GRACE_SECONDS", "3600")
    monkeypatch.setenv("REDIS_MAXMEMORY", "300mb")
    process = up("api")
    with redis.from_url(Path(".taskflow/store-url").read_text()) as raw:
        assert raw.config_get("appendfsync", "maxmemory") == {
            "appendfsync": "always",
            "maxmemory": str(300 * 2**20),
        }
    running = start_gated(shell)
    (server,) = (child for child in descendants(process) if child.name().endswith("-server"))
    server.kill()
    process.until(lambda: "the store was ended by signal 9" in process.output, "the warning")
    process.until(lambda: shell.run("health").exit_code == 0, "the store to come back")
    assert shell.json(f"status {running}")["status"] == "running"

    process.send_signal(signal.SIGINT)
    process.until(lambda: "running tasks have" in process.output, "the worker to drain")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0


def test_it_uses_a_configured_store_and_beyond_loopback_makes_a_key(up, shell, redis_url):
    process = up("--host", "0.0.0.0")
    assert redis_url in process.output
    assert shell.json("metrics")["workers"] == 1
    assert not list(Path(".taskflow").glob("store*"))

    url, key_file = f"http://127.0.0.1:{process.port}", Path(".taskflow/api-key")
    assert httpx2.get(f"{url}/tasks", trust_env=False, timeout=60).status_code == 401
    assert shell.json("submit cpu fibonacci --n 10 --wait")["result"]["result"] == 55
    assert shell.run("key", TASKFLOW_URL=f"http://localhost:{process.port}").exit_code == 0

    key = key_file.read_text()
    assert key_file.stat().st_mode & 0o777 == 0o600
    process.until(lambda: str(key_file) in process.output, "it to say where the key is")
    assert key not in process.output
    assert ClientSettings.load().key_for(f"http://127.0.0.1:{process.port + 1}") is None
    with httpx2.Client(base_url=url, trust_env=False, timeout=60) as browser:
        browser.post("/session", json={"key": key})
        assert browser.get("/session").json()["role"] == "admin"

    process.terminate()
    assert process.wait() == 0
    assert not key_file.exists()


def test_a_module_that_does_not_import_gives_one_line_and_frees_the_data(up):
    Path("broken.py").write_text("import no_such_library\n")
    assert "no_such_library" in only_line(up("broken", wait=False))
    with Path(".taskflow/store/server.lock").open() as lock:

        def is_free():
            with suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB) is None

        until(is_free, "the server to end")


def test_damaged_data_gives_one_line_and_is_left_as_it_is(up):
    manifest = Path(".taskflow/store/appendonlydir/appendonly.aof.manifest")
    manifest.parent.mkdir(parents=True)
    manifest.write_text("nonsense")
    assert only_line(up(wait=False)).endswith("server.log)")
    assert manifest.read_text() == "nonsense"


def test_a_memory_limit_that_is_no_size_gives_one_line(shell):
    message = shell.error(f"up --port {free_port()}", REDIS_MAXMEMORY="1.5gb")
    assert message.startswith("REDIS_MAXMEMORY: must be a whole number")


def test_a_busy_port_gives_one_line(shell):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"cannot listen on 127.0.0.1:{port}" in shell.error(f"up --port {port}")


def test_a_configured_store_that_is_down_gives_one_line_without_its_password(shell):
    url = f"redis://:hunter2@127.0.0.1:{free_port()}"
    message = shell.error(f"up --port {free_port()}", REDIS_URL=url)
    assert "is unavailable" in message
    assert "hunter2" not in message


def test_a_data_folder_that_cannot_be_made_gives_one_line(shell):
    Path("file").touch()
    assert "cannot write to file/data" in shell.error(
        f"up --port {free_port()} --data-dir file/data"
    )
