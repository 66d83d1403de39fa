"""How Taskflow's own processes log: for a person by default, and as JSON on request.

A line names its task when it has `extra={"task_id": ...}`, or is written while a handler runs.
"""

import json
import logging
import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from taskflow.core import tracing
from taskflow.core.escaping import inert
from taskflow.core.masking import mask_url
from taskflow.core.settings import EnvironmentSettings

RunningTask = Callable[[], str | None]

# Anything else on a record came from `extra`. Uvicorn adds a coloured copy of its messages.
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_COLOURS = {"DEBUG": 2, "INFO": 32, "WARNING": 33, "ERROR": 31, "CRITICAL": 31}
# At INFO these log every URL that they call, and a webhook's URL is its secret.
_TALKATIVE = ("httpx", "httpx2", "httpcore", "httpcore2")


class LogSettings(EnvironmentSettings):
    log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"


def configure(level: str = "INFO", running_task: RunningTask | None = None) -> None:
    """Log to stderr. `running_task` gives the id of the task whose handler is calling."""
    handler = logging.StreamHandler()
    handler.name = "taskflow"
    if LogSettings.load().log_format == "json":
        handler.setFormatter(JsonFormatter(running_task))
    else:
        coloured = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
        handler.setFormatter(TextFormatter(running_task, coloured))
    root = logging.getLogger()
    for earlier in [each for each in root.handlers if each.name == handler.name]:
        root.removeHandler(earlier)
    root.addHandler(handler)
    root.setLevel(level)
    logging.captureWarnings(True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(max(root.level, logging.WARNING))


class _Formatter(logging.Formatter):
    def __init__(self, running_task: RunningTask | None = None) -> None:
        super().__init__()
        self._running_task = running_task

    def _fields(self, record: logging.LogRecord) -> dict[str, Any]:
        task_id = self._running_task and self._running_task()
        extra = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        return {"task_id": task_id, **extra} if task_id else extra

    def _traceback(self, record: logging.LogRecord) -> str:
        raised = self.formatException(record.exc_info) if record.exc_info else record.exc_text
        return "\n".join(filter(None, (raised, record.stack_info)))


class TextFormatter(_Formatter):
    """Later lines of a record are indented, so that no message can pass for a second record."""

    def __init__(self, running_task: RunningTask | None = None, coloured: bool = False) -> None:
        super().__init__(running_task)
        self._coloured = coloured

    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in self._fields(record).items())
        line = " ".join((f"{record.name}: {record.getMessage()}", *fields))
        body = _masked("\n".join(filter(None, (line, self._traceback(record)))))
        body = inert(body).replace("\n", "\n    ")
        time, level = self.formatTime(record, "%Y-%m-%d %H:%M:%S"), f"{record.levelname:<7}"
        if self._coloured:
            time = f"\x1b[2m{time}\x1b[0m"
            level = f"\x1b[{_COLOURS.get(record.levelname, 0)}m{level}\x1b[0m"
        return f"{time} {level} {body}"


class JsonFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _masked(record.getMessage()),
            "pid": record.process,
        }
        if ids := tracing.current_ids():
            line["trace_id"], line["span_id"] = ids
        if traceback := self._traceback(record):
            line["traceback"] = _masked(traceback)
        for name, value in self._fields(record).items():
            line.setdefault(name, _as_json(value))
        return json.dumps(line, default=str)


def _as_json(value: Any) -> Any:
    try:
        json.dumps(value, default=str, allow_nan=False)
    except (TypeError, ValueError):
        return repr(value)
    return _masked(value) if isinstance(value, str) else value


def _masked(text: str) -> str:
    return mask_url(text) if "@" in text else text
