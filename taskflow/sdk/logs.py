"""Copies what a handler sends to `logging` into its task's log."""

import logging
from datetime import UTC, datetime

from taskflow.core.bounds import MAX_LOG_LINE_CHARS
from taskflow.core.failures import storable
from taskflow.core.models import LogLine
from taskflow.sdk.context import running_task


class _TaskLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if task := running_task():
            try:
                line = LogLine(
                    at=datetime.fromtimestamp(record.created, UTC),
                    attempt=task.attempt,
                    level=storable(record.levelname, 50),
                    logger=storable(record.name, 200),
                    message=storable(self.format(record), MAX_LOG_LINE_CHARS),
                )
            except Exception:
                self.handleError(record)
            else:
                task.post(line)


_HANDLER = _TaskLog()


def install() -> None:
    """Harmless to repeat. Call it after whatever configures logging, start-up hooks included."""
    logging.getLogger().addHandler(_HANDLER)


def uninstall() -> None:
    logging.getLogger().removeHandler(_HANDLER)
