"""Every exception that Taskflow raises on purpose, under one root."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from taskflow.core import patterns

if TYPE_CHECKING:
    from pydantic import ValidationError

    from taskflow.core.tasks.models import ErrorInfo


class TaskflowError(Exception):
    """The root of Taskflow's exceptions. Its message is one line, fit to show to a person."""


class ConfigError(TaskflowError):
    """A setting, a task module or a task definition is wrong."""


class StoreUnavailable(TaskflowError):
    """Redis did not answer in time, or cannot take writes at present."""


class StoreFull(StoreUnavailable):
    """Redis has reached `maxmemory`. Workers still drain it; submissions are refused."""


class BlobsUnavailable(StoreUnavailable):
    """The folder or bucket that holds large values cannot be read or written at present."""


class BlobMissing(TaskflowError):
    """A task's large value is not where `TASKFLOW_BLOB_URL` leads."""


class InvalidInput(TaskflowError, ValueError):
    """A value was refused and nothing was stored. `location` is the path to the value."""

    # Other faults of the same input, so that a form can show them all at once.
    others: Sequence["InvalidInput"] = ()

    def __init__(self, reason: str, *location: str | int) -> None:
        super().__init__(reason, *location)
        self.reason = reason
        self.location = location

    def within(self, *outer: str | int) -> "InvalidInput":
        """The same error, seen from an enclosing document."""
        error = type(self)(self.reason, *outer, *self.location)
        error.others = [other.within(*outer) for other in self.others]
        return error

    def __str__(self) -> str:
        path = ".".join(map(str, self.location))
        return f"{path}: {self.reason}" if path else self.reason


def reason_of(fault: Mapping[str, Any]) -> str:
    """What one of pydantic's faults says, with a validator's message in its own words."""
    if fault["type"] == "too_long":
        return f"must have at most {fault['ctx']['max_length']:,} items"
    if fault["type"] == "string_pattern_mismatch":
        return patterns.RULES.get(fault["ctx"]["pattern"], patterns.ANY_OTHER)
    return str(fault["msg"]).removeprefix("Value error, ")


def first_fault(error: "ValidationError") -> InvalidInput:
    fault = error.errors()[0]
    return InvalidInput(reason_of(fault), *fault["loc"])


class TooLarge(InvalidInput):
    """A value is over its size limit."""


class UnknownTask(InvalidInput):
    """The catalogue has no task of that name."""


class NotFound(TaskflowError, LookupError):
    """Nothing has that id or name. Retention may have removed it."""


class WrongState(TaskflowError):
    """The action does not apply to the object in its present state."""


class VersionMismatch(TaskflowError):
    """The object changed after the caller read it, or one that was to be new already exists."""


class AttemptRevoked(TaskflowError):
    """This attempt no longer owns its task: it was cancelled, timed out or lost its worker."""


class TaskFailed(TaskflowError):
    """The awaited task is in the dead-letter queue. `error` describes its last attempt."""

    def __init__(self, task_id: str, error: "ErrorInfo") -> None:
        super().__init__(task_id, error)
        self.task_id = task_id
        self.error = error

    def __str__(self) -> str:
        return f"{self.task_id} failed: {self.error.type}: {self.error.message}"


class TaskCancelled(TaskflowError):
    """The awaited task was cancelled."""

    def __init__(self, task_id: str) -> None:
        super().__init__(task_id)
        self.task_id = task_id

    def __str__(self) -> str:
        return f"{self.task_id} was cancelled"


class PermanentError(TaskflowError):
    """Raise this in a handler to send the task to the dead-letter queue without retrying."""


class RetryAfter(TaskflowError):
    """Raise this in a handler to run the task again in `seconds`.

    It uses none of the task's retries, unless `uses_retry` is set: then it is an ordinary failure
    whose next attempt waits at least that long, and which is recorded as its cause if it has one.
    """

    def __init__(self, seconds: float, reason: str = "", uses_retry: bool = False) -> None:
        if not (math.isfinite(seconds) and seconds >= 0):
            raise ValueError(f"RetryAfter needs zero or more seconds, not {seconds!r}")
        super().__init__(seconds, reason, uses_retry)
        self.seconds = seconds
        self.reason = reason
        self.uses_retry = uses_retry

    @property
    def cause(self) -> BaseException | None:
        """The error that it was raised from, or, if it gives no reason, was raised in answer to."""
        return self.__cause__ if self.__suppress_context__ or self.reason else self.__context__

    def __str__(self) -> str:
        return self.reason or f"the handler asked to run again in {self.seconds:g} s"
