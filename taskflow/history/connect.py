"""Opening the archive. psycopg is loaded only when history is set."""

from typing import TYPE_CHECKING, Any, TypeAlias

from taskflow.core.errors import ConfigError, StoreUnavailable

if TYPE_CHECKING:
    import psycopg

    from taskflow.history.database import Database

Connection: TypeAlias = "psycopg.Connection[tuple[Any, ...]]"


class HistoryUnavailable(StoreUnavailable):
    """PostgreSQL did not answer in time, or refused what it was asked."""


def connect(url: str) -> "Database":
    """Checks the set-up now, and reaches the server on first use."""
    try:
        from taskflow.history.database import Database
    except ImportError:
        raise ConfigError(
            "TASKFLOW_HISTORY_URL needs psycopg: pip install 'taskflow-queue[postgres]'"
        ) from None
    return Database(url)
