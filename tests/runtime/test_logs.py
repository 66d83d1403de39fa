"""What Taskflow's processes write to stderr."""

import json
import logging

import pytest

from taskflow.core.errors import ConfigError
from taskflow.runtime import logs

log = logging.getLogger("shop")


@pytest.fixture(autouse=True)
def _restore_logging():
    root = logging.getLogger()
    handlers, level = list(root.handlers), root.level
    yield
    root.handlers[:] = handlers
    root.setLevel(level)
    logging.captureWarnings(False)


def test_a_line_names_the_task_that_it_is_about(capsys):
    logs.configure()
    logs.configure()
    log.info("charged %d", 5)
    log.warning("timed out", extra={"task_id": "task_other"})
    log.debug("hidden")
    assert [line[20:] for line in capsys.readouterr().err.splitlines()] == [
        "INFO    shop: charged 5",
        "WARNING shop: timed out task_id=task_other",
    ]


def test_a_message_can_neither_steer_the_terminal_nor_pass_for_another_record(capsys):
    logs.configure()
    log.info("\x1b[2J\r\n2030-01-01 00:00:00 ERROR   forged", extra={"note": "\x07\ud800"})
    first, second = capsys.readouterr().err.splitlines()
    assert first.endswith("shop: \\u001b[2J\\u000d")
    assert second == "    2030-01-01 00:00:00 ERROR   forged note=\\u0007\\ud800"


def test_json_is_one_valid_line_whatever_is_logged(capsys, monkeypatch):
    monkeypatch.setenv("TASKFLOW_LOG_FORMAT", "JSON")
    logs.configure()
    try:
        raise ValueError("two\nlines")
    except ValueError:
        log.exception("nul \0", extra={"n": 1, "ratio": float("nan"), "odd": {(): 1}, "level": "x"})
    (line,) = capsys.readouterr().err.splitlines()
    record = json.loads(line, parse_constant=pytest.fail)
    assert record["traceback"].endswith("ValueError: two\nlines")
    expected = {"message": "nul \0", "level": "ERROR", "n": 1, "ratio": "nan"}
    assert {name: record[name] for name in expected} == expected


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(
    "text", ["redis://user:hunter2@cache", "me@cache, password=hunter2"], ids=["url", "password"]
)
def test_a_password_is_masked(form, text, capsys, monkeypatch):
    monkeypatch.setenv("TASKFLOW_LOG_FORMAT", form)
    logs.configure()
    log.error("cannot reach %s", text, exc_info=OSError(text), extra={"url": text})
    written = capsys.readouterr().err
    assert (written.count("@cache"), "hunter2" in written) == (3, False)


def test_an_unknown_format_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("TASKFLOW_LOG_FORMAT", "xml")
    with pytest.raises(ConfigError, match="TASKFLOW_LOG_FORMAT"):
        logs.configure()
