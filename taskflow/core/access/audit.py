"""The audit log's records, and how they are searched."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from taskflow.core.access.callers import Role
from taskflow.core.requests import Request
from taskflow.core.tasks.models import Page, Record

AuditOutcome = Literal["done", "failed", "refused"]

TASKS_PER_RECORD = 100


class Actor(Record):
    actor: str
    """A key's name, `TASKFLOW_ADMIN_KEY`, `local` or `anonymous`."""
    key_id: str | None = None
    role: Role | None = None
    address: str | None = None


TASKFLOW = Actor(actor="taskflow")


class Deed(Actor):
    """What is stored of a record. Its id and time are those of its entry in the log."""

    action: str
    """The route's operation id, such as `cancel_task`."""
    target: str | None = None
    """The id or name of what was acted on."""
    task_ids: list[str] = Field(default=[])
    """The tasks that it changed by way of its target, such as a workflow. The rest of a long list
    is in further records."""
    outcome: AuditOutcome
    """`refused`: access was denied. `failed`: it was allowed, but answered with an error."""
    status: int
    detail: str | None = None
    unrecorded: int = 0
    """This caller's refusals, since the last one on record, that came too fast to be kept."""


class AuditEntry(Deed):
    id: str
    at: datetime

    @property
    def key_name(self) -> str | None:
        """Of the key that was made or revoked, whose `detail` is `NAME (ROLE)`."""
        is_about_key = self.action in ("create_key", "revoke_key")
        return self.detail.rpartition(" (")[0] if is_about_key and self.detail else None


class AuditPage(Page[AuditEntry], use_attribute_docstrings=True):
    partial: bool = False
    """History could not be read, so records that Redis has dropped are missing."""


class AuditFilter(Request):
    actor: str | None = Field(None, max_length=200)
    """A name, or the id of a key."""
    action: str | None = Field(None, max_length=200)
    target: str | None = Field(None, max_length=200)
    """An id or a name; a key's name; or a task that was changed by way of something else."""
    outcome: AuditOutcome | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    @property
    def words(self) -> list[str]:
        """Each is in the stored text of every record that it admits, so a store can skip others."""
        return [word for word in (self.actor, self.action, self.target, self.outcome) if word]

    @property
    def seeks_task(self) -> bool:
        """Only then is an operation listed step by step, since it may have thousands of steps."""
        return bool(self.target and self.target.startswith("task_"))

    def admits(self, entry: AuditEntry) -> bool:
        return (
            self.actor in (None, entry.actor, entry.key_id)
            and self.action in (None, entry.action)
            and self.target in (None, entry.target, entry.key_name, *entry.task_ids)
            and self.outcome in (None, entry.outcome)
            and (self.since is None or entry.at >= self.since)
            and (self.until is None or entry.at <= self.until)
        )
