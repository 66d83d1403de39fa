"""The application's own data, in SQLite: uploaded statements and their entries."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from examples.finance.settings import Settings

_SCHEMA = """
CREATE TABLE IF NOT EXISTS statements (id TEXT PRIMARY KEY, user TEXT, content BLOB);
CREATE TABLE IF NOT EXISTS entries (statement TEXT, day TEXT, description TEXT, amount TEXT);
CREATE INDEX IF NOT EXISTS entries_by_statement ON entries (statement);
"""


class Entry(NamedTuple):
    day: date
    description: str
    # Negative for money out.
    amount: Decimal


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    path = Settings().database
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        database.executescript(_SCHEMA)
        yield database


def add_statement(user: str, content: bytes) -> str:
    """A user's file has the same id each time, so uploading it again adds no entry twice."""
    statement_id = hashlib.sha256(f"{user}\0".encode() + content).hexdigest()
    with _transaction() as database:
        row = statement_id, user, content
        database.execute("INSERT OR IGNORE INTO statements VALUES (?, ?, ?)", row)
    return statement_id


def statement(statement_id: str) -> bytes:
    with _transaction() as database:
        query = "SELECT content FROM statements WHERE id = ?"
        return bytes(database.execute(query, [statement_id]).fetchone()[0])


def replace_entries(statement_id: str, entries: list[Entry]) -> None:
    rows = ((statement_id, str(day), text, str(amount)) for day, text, amount in entries)
    with _transaction() as database:
        database.execute("DELETE FROM entries WHERE statement = ?", [statement_id])
        database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)


def entries(user: str) -> list[Entry]:
    query = """
        SELECT day, description, amount FROM entries JOIN statements ON statement = id
        WHERE user = ?
    """
    with _transaction() as database:
        rows = database.execute(query, [user]).fetchall()
    return [Entry(date.fromisoformat(day), text, Decimal(amount)) for day, text, amount in rows]
