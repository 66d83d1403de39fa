"""The three slow jobs. Each is safe to run twice."""

from dataclasses import dataclass
from decimal import Decimal

from examples.finance import budget, ledger, mail, statements
from examples.finance.notation import Notation
from taskflow import Backoff, Taskflow, current_task

app = Taskflow()


@dataclass
class Imported:
    entries: int
    money_in: Decimal
    money_out: Decimal
    # Lines below the header that hold no transaction, such as totals. The first 100.
    skipped: list[str]


# A process of its own, since only that can be stopped when a PDF sends its parser in circles.
@app.task(name="finance.import_statement", isolation="process", timeout=120)
def import_statement(statement_id: str, notation: Notation) -> Imported:
    """Read an uploaded bank statement, CSV or PDF, into its owner's ledger."""
    task = current_task()
    entries, skipped = statements.read(ledger.statement(statement_id), notation, task.progress)
    ledger.replace_entries(statement_id, entries)
    task.progress(1, f"Saved {len(entries)} entries")
    return Imported(
        entries=len(entries),
        money_in=sum((entry.amount for entry in entries if entry.amount > 0), Decimal()),
        money_out=sum((-entry.amount for entry in entries if entry.amount < 0), Decimal()),
        skipped=skipped[:100],
    )


@app.task(name="finance.suggest_budget", timeout=90)
def suggest_budget(user: str) -> budget.Budget:
    """Suggest monthly spending limits from a user's imported statements."""
    return budget.suggest(ledger.entries(user))


@app.task(
    name="finance.send_reminder",
    timeout=120,
    max_retries=5,
    backoff=Backoff(base=30, factor=4, max=1800),  # 30 s, 2 min, 8 min, 30 min, 30 min
)
def send_reminder(to: str, subject: str, text: str) -> None:
    """Send a reminder by e-mail."""
    mail.send(to, subject, text, message_id=current_task().id)
