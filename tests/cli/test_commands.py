import json
import os
import pty
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from click.testing import CliRunner

from taskflow.cli.main import main
from taskflow.core.tasks.failures import Failure
from taskflow.store import Store
from taskflow.store.search import operations
from tests.support.servers import free_port
from tests.support.simulation import SimulatedWorker, submit, submit_many
from tests.support.waiting import until

HOSTILE = "[/x][bold]:smile:\x1b[2J\x1b]0;title\x07\x9b\u202e"


def row(output, word):
    """The cells of the one line that holds `word`."""
    (line,) = (line for line in output.splitlines() if word in line)
    return line.split()


def dead_letter(store, worker, failure, name="job", payload=None):
    task_id = submit(store, name, payload, max_retries=0)
    worker.fail(worker.claim_one(), failure)
    return task_id


@contextmanager
def on_a_terminal(*arguments):
    """Gives the process, the terminal to type on, and a function that waits for some text."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "taskflow", *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "40"},
    )
    screen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return text.encode() in screen

    try:
        yield process, ours, lambda text: until(lambda: shows(text), f"{text!r} to be shown")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_task_from_creation_to_deletion(taskflow, worker):
    payload = """'{"action": "fibonacci", "n": 30}'"""
    task_id = taskflow.json(f"task create --type cpu --payload {payload} --meta user=7")["task_id"]
    assert "waiting for a worker on queue cpu" in taskflow(f"status {task_id}")
    assert "still pending" in taskflow.error(f"task result {task_id}")
    assert taskflow.json(f"task edit {task_id} --priority high")["priority"] == "high"

    worker.complete(worker.claim_one(), 832040)
    assert taskflow(f"task result {task_id}") == "832040\n"
    assert "logged nothing" in taskflow(f"task logs {task_id}")
    listed = taskflow("task list --status completed --meta user=7 --since 2020-01-01")
    assert row(listed, task_id)[1:4] == ["cpu.fibonacci", "completed", "high"]
    assert "No tasks" in taskflow("task list --meta user=8")
    assert "completed" in taskflow.error(f"task cancel {task_id}")

    taskflow(f"task delete {task_id}")
    assert task_id in taskflow.error(f"task get {task_id}")


def test_a_cancelled_task_has_no_result(taskflow, store):
    task_id = submit(store)
    taskflow(f"task cancel {task_id}")
    assert taskflow.error(f"task result {task_id} --wait") == f"{task_id} was cancelled"


def test_a_list_may_be_longer_than_a_page_and_can_be_resumed(taskflow, store):
    newest_first = submit_many(store, 1103)[::-1]
    first = taskflow.json("task list --limit 1100")
    rest = taskflow.json(f"task list --cursor {first['next_cursor']}")
    assert [each["task_id"] for each in first["items"] + rest["items"]] == newest_first


def test_dead_letters_are_retried_singly_by_group_or_all(taskflow, store, worker):
    failures = [Failure("KeyError", "a", "Traceback of a")] * 3 + [Failure("OSError", "b")] * 2
    first, *_ = (dead_letter(store, worker, failure) for failure in failures)
    assert row(taskflow("dlq"), first)[-2:] == ["KeyError:", "a"]
    assert "Traceback of a" in taskflow(f"dlq show {first}")
    group, count, *_ = row(taskflow("dlq groups"), "KeyError")
    assert count == "3"

    assert taskflow.json(f"""dlq retry {first} --payload '{{"a": 1}}'""")["payload"] == {"a": 1}
    assert taskflow(f"dlq retry --group {group}") == "Queued 2 tasks again.\n"
    assert taskflow("dlq retry --all --delay 1h") == "Queued 2 tasks again.\n"
    assert taskflow.json("metrics")["scheduled"] == 2
    assert taskflow("dlq") == "No dead letters.\n"


def test_clearing_a_group_leaves_the_others(taskflow, store, worker):
    kept = dead_letter(store, worker, Failure("KeyError", "a"))
    dead_letter(store, worker, Failure("OSError", "b"))
    group = row(taskflow("dlq groups"), "OSError")[0]
    assert taskflow(f"dlq clear --group {group}") == "Deleted 1 dead letter.\n"
    assert [each["task_id"] for each in taskflow.json("dlq")["items"]] == [kept]


@pytest.mark.parametrize(("answer", "left"), [(b"\n", 1), (b"y\n", 0)])
def test_a_terminal_is_asked_first_and_told_the_count(taskflow, store, worker, answer, left):
    dead_letter(store, worker, Failure("KeyError", "a"))
    with on_a_terminal("dlq", "clear") as (process, keyboard, wait_for):
        wait_for("Delete 1 dead letter? [y/N]")
        os.write(keyboard, answer)
        assert process.wait() == left
    assert len(taskflow.json("dlq")["items"]) == left


def test_yes_skips_the_question(taskflow, store, worker):
    dead_letter(store, worker, Failure("KeyError", "a"))
    with on_a_terminal("dlq", "clear", "--yes") as (_, _, wait_for):
        wait_for("Deleted 1 dead letter.")


@pytest.mark.parametrize(
    "line", ["status {}", "dlq", "dlq show {}", "dlq groups", "task result {}", "top"]
)
def test_text_from_a_task_is_never_markup_or_an_escape(taskflow, store, worker, line):
    failure = Failure("Error", HOSTILE, HOSTILE)
    line = line.format(dead_letter(store, worker, failure, payload={HOSTILE: HOSTILE}))
    shown = taskflow.run(line).output
    assert r"[/x][bold]:smile:\u001b[" in shown
    assert not set(shown + taskflow.run(f"{line} --json").output) & set("\x1b\x07\x9b\u202e")


def test_json_gives_hostile_text_back_exactly(taskflow, store):
    task_id = submit(store, payload={"text": HOSTILE})
    assert taskflow.json(f"status {task_id}")["payload"] == {"text": HOSTILE}


def test_a_locale_that_lacks_a_tasks_characters_still_shows_it(taskflow, store):
    task_id = submit(store, payload={"text": "é☃"})
    latin = CliRunner(charset="latin-1")
    assert r"é\u2603" in latin.invoke(main, ["status", task_id]).stdout
    answer = json.loads(latin.invoke(main, ["status", task_id, "--json"]).stdout_bytes)
    assert answer["payload"] == {"text": "é☃"}


def test_metrics_workers_and_health(taskflow, store, worker):
    submit_many(store, 3, priority="high")
    worker.complete(worker.claim_one())
    worker.claim_one()
    assert row(taskflow("metrics"), "Success")[-1] == "100.0%"
    assert row(taskflow("metrics queues"), "default")[1:6] == ["active", "1", "1", "0", "0"]
    assert row(taskflow("workers"), worker.id)[2:5] == ["all", "1/4", "1"]
    assert taskflow.json("metrics workers")["items"][0]["worker_id"] == worker.id
    assert f'"worker_id": "{worker.id}"' in taskflow("metrics --json workers")
    assert "rules answer" in taskflow("metrics ai")
    assert row(taskflow("health"), "Status")[-1] == "healthy"


def test_top_follows_the_store_until_interrupted(taskflow, store):
    with on_a_terminal("top", "--interval", "0.1") as (process, _, wait_for):
        wait_for("No workers")
        submit(store, queue="newcomer")
        wait_for("newcomer")
        process.send_signal(signal.SIGINT)
        wait_for("\x1b[?1049l")  # The screen that was there before comes back.
        assert process.wait() == 0


def test_a_paused_queue_gives_no_tasks_until_resumed(taskflow, store, worker):
    submit(store)
    taskflow("queue pause default")
    assert (row(taskflow("queue"), "default")[1], worker.claim()) == ("paused", [])
    taskflow("queue resume default")
    assert len(worker.claim()) == 1
    assert "no worker or ready task uses" in taskflow.run("queue pause defualt").stderr


def test_a_limit_holds_tasks_until_deleted(taskflow, store, worker):
    assert "no worker has a task" in taskflow.error("limit set job --concurrency 1")
    taskflow("limit set job --concurrency 1 --per-key --allow-unknown")
    taskflow("limit set job --rate 100/m --all-keys")
    submit_many(store, 3)
    assert len(worker.claim(3)) == 1
    assert row(taskflow("limit"), "job") == ["job", "1", "100/m", "no", "1", "2", "operator"]
    assert "such as 100/m" in taskflow.error("limit set job --rate fast")
    assert "100/m" not in taskflow("limit set job --lift rate")
    taskflow("limit delete job")
    assert len(worker.drain()) == 2


def test_a_schedule_from_setting_to_deletion(taskflow):
    task = """--type cpu.fibonacci --payload '{"n": 5}' --priority low"""
    shown = taskflow(f"schedule set nightly {task} --cron @daily --timezone Europe/Paris")
    assert "0 0 * * * (Europe/Paris)" in shown
    taskflow("schedule pause nightly")
    assert "paused" in row(taskflow("schedule"), "nightly")
    assert "it next runs in" in taskflow("schedule resume nightly")
    task_id = taskflow.json("schedule run nightly")["task_id"]
    assert taskflow.json(f"status {task_id}")["priority"] == "low"
    assert taskflow.json(f"schedule set nightly {task} --every 5m")["every"] == 300
    assert "either cron or every" in taskflow.error(f"schedule set nightly {task}")
    taskflow("schedule delete nightly")
    assert "nightly" in taskflow.error("schedule show nightly")


def test_a_workflow_is_followed_retried_and_cancelled(taskflow, worker):
    step = {"type": "cpu.fibonacci", "payload": {"n": 1}, "max_retries": 0}
    graph = json.dumps({"tasks": {"first": step, "second": step | {"depends_on": ["first"]}}})
    flow = taskflow.json("workflow submit -", graph)["workflow_id"]
    assert row(taskflow(f"workflow show {flow}"), "second")[-2:] == ["(dependencies)", "first"]
    worker.fail(worker.claim_one())
    assert taskflow.error(f"workflow show {flow} --wait").endswith("1 pending, 1 failed")
    assert taskflow(f"workflow retry {flow}") == "Queued 1 task again.\n"
    assert taskflow(f"workflow cancel {flow}") == "Cancelled 2 tasks.\n"
    assert row(taskflow("workflow"), flow)[1] == "cancelled"


def findings(result, status):
    checks = json.loads(result.stdout)["checks"]
    return {each["check"]: each["detail"] for each in checks if each["status"] == status}


def test_doctor_passes_a_working_system_and_warns_of_no_persistence(taskflow, worker):
    result = taskflow.run("doctor --json")
    assert result.exit_code == 0
    assert set(findings(result, "ok")) >= {"store", "indexes", "api", "workers", "queues"}
    assert "appendonly" in findings(result, "warning")["store"]


def test_doctor_names_a_queue_that_no_worker_takes(taskflow, store):
    SimulatedWorker(store, queues=["default"])
    submit(store, queue="video")
    result = taskflow.run("doctor")
    assert result.exit_code == 1
    assert "taskflow worker --queue video" in result.stdout


@pytest.mark.damages_store
def test_doctor_finds_a_broken_index_even_without_the_api(taskflow, store, raw):
    task_id = submit(store)
    raw.delete(f"taskflow:{{default}}:task:{task_id}")
    result = taskflow.run("doctor --json", TASKFLOW_URL=f"http://127.0.0.1:{free_port()}")
    assert result.stderr == "Error: 2 checks failed: indexes, api\n"
    assert f"{task_id} has no record" in result.stdout


def test_doctor_does_not_guess_at_the_store_behind_a_named_api(taskflow, worker):
    assert "store" in findings(taskflow.run("doctor --json", REDIS_URL=None), "skipped")


def test_a_large_payload_is_shown_by_its_size_and_not_fetched(taskflow, settings, tmp_path):
    """The API has no blob store, so it could not fetch it."""
    with_blobs = settings.model_copy(update={"blob_url": tmp_path.as_uri()})
    with closing(Store.from_settings(with_blobs)) as store:
        task_id = submit(store, payload={"text": "x" * 2**20})
        SimulatedWorker(store).drain("permanent")
    for command in ("status", "dlq show"):
        assert "1,048,587 bytes" in taskflow(f"{command} {task_id}")
        assert "TASKFLOW_BLOB_URL" in taskflow.error(f"{command} {task_id} --json")


@pytest.mark.parametrize(("ending", "code", "retried"), [("completed", 0, 8), ("permanent", 1, 3)])
def test_a_careful_retry_says_how_its_trial_went(taskflow, store, worker, ending, code, retried):
    submit_many(store, 8)
    worker.drain("permanent")
    with ThreadPoolExecutor() as threads:
        command = threads.submit(taskflow.run, "dlq retry --all --careful --yes")
        until(lambda: any(each.trying for each in store.run(operations.running())))
        worker.drain(ending)
        until(lambda: store.run(operations.work("worker")) and command.done())
    assert command.result().exit_code == code
    assert f"Queued {retried} tasks again" in command.result().stdout
    assert ("The trial failed" in command.result().stdout) == bool(code)


def test_a_secret_is_printed_by_no_command_that_shows_a_task(taskflow, store, worker):
    task_id = submit(store, "job", {"user": "ada", "password": "hunter2"}, max_retries=0)
    worker.drain("error", Failure("ValueError", "hunter2 was refused", "Traceback: hunter2"))
    lines = (f"task get {task_id}", "task list", "dlq list", "dlq groups")
    printed = "".join(taskflow(f"{line} {form}") for line in lines for form in ("", "--json"))
    assert "ada" in printed and "was refused" in printed
    assert "hunter2" not in printed
