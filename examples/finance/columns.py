"""Knowing a statement's header by the names of its columns."""

import re

from taskflow import PermanentError

# For each role, the likeliest name first.
_NAMES = {
    "date": ("date", "transaction date", "booking date", "posting date", "posted date"),
    "description": ("description", "payee", "details", "narrative", "memo", "reference"),
    "amount": ("amount", "transaction amount"),
    "out": ("debit", "debits", "debit amount", "paid out", "money out", "withdrawals"),
    "in": ("credit", "credits", "credit amount", "paid in", "money in", "deposits"),
    "direction": ("debit credit", "credit debit", "dr cr", "cr dr", "type", "transaction type"),
    "currency": ("currency",),
}
NO_HEADER = "no header names the columns: it needs Date, and Amount or both Debit and Credit"


def find(headings: list[str]) -> dict[str, int] | None:
    """The column of each role, or None if this row is not a header."""
    # Without a unit in brackets, as in "Amount (EUR)".
    names = [" ".join(re.findall(r"[a-z]+", re.split(r"[(\[]", h)[0].lower())) for h in headings]
    found = {
        role: name
        for role, spellings in _NAMES.items()
        if (name := next(filter(names.__contains__, spellings), None))
    }
    if "date" not in found or not ("amount" in found or {"in", "out"} <= found.keys()):
        return None
    for name in found.values():
        if names.count(name) > 1:
            raise PermanentError(f"two columns are named {name!r}; rename or remove one")
    return {role: names.index(name) for role, name in found.items()}
