"""The tasks that meet a filter: to list, count, and act on all at once."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TypedDict

from taskflow.core.access.audit import Actor
from taskflow.core.bounds import MAX_PAGE_ITEMS
from taskflow.core.errors import InvalidInput, NotFound, WrongState
from taskflow.core.requests import Request, Seconds
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.models import Priority, Status, TaskPage, TaskSummary, WaitingFor
from taskflow.core.tasks.operations import Action, Operation, Trial
from taskflow.history.connect import HistoryUnavailable
from taskflow.sdk.connection import Connection
from taskflow.sdk.options import Duration, as_fields, as_seconds
from taskflow.store.calls import Op
from taskflow.store.search import operations

# What the audit log calls a program that acts through the SDK.
ACTOR = Actor(actor="sdk")
# While it waits for one task of a trial, another may fail, or an operator may cancel the replay.
_TRIAL_CHECK_SECONDS = 1


class Filters(TypedDict, total=False):
    """Which tasks are meant. Each must hold. Lists ignore None, and actions refuse it."""

    name: str | None
    type: str | None
    queue: str | None
    priority: Priority | None
    since: datetime | None
    until: datetime | None
    finished_since: datetime | None
    finished_until: datetime | None
    waiting_for: WaitingFor | Sequence[WaitingFor] | None
    parent: str | None
    limited_by: str | None
    key: str | None
    fair_key: str | None
    meta: Mapping[str, str] | None
    text: str | None
    group: str | None


class _Retry(Request):
    delay: Seconds = 0
    trial: Trial | None = None


class Selection:
    """Each call looks anew. An action waits until it is done, and counts the tasks it changed.

    Once begun, an action is finished by a worker or a scheduler if this process dies.
    """

    def __init__(self, connection: Connection, status: Status | None, filters: Filters) -> None:
        self._connection = connection
        self._blank = [name for name, value in filters.items() if not value]
        fields = as_fields(filters, Filters.__optional_keys__) | {"status": status}
        try:
            self._wanted = Filter.parse({"q": fields.pop("text", None), **fields})
        except InvalidInput as error:
            if error.location == ("q",):
                raise InvalidInput(error.reason, "text") from None
            raise

    def __iter__(self) -> Iterator[TaskSummary]:
        """Newest first; dead letters by when they failed."""
        yield from _whole(page := self.page(MAX_PAGE_ITEMS))
        while page.next_cursor:
            yield from _whole(page := self.page(MAX_PAGE_ITEMS, page.next_cursor))

    async def __aiter__(self) -> AsyncIterator[TaskSummary]:
        cursor = None
        while True:
            page = await self.apage(MAX_PAGE_ITEMS, cursor)
            for task in _whole(page):
                yield task
            if not (cursor := page.next_cursor):
                return

    def page(self, limit: int = 50, cursor: str | None = None) -> TaskPage:
        return self._connection.run(self._connection.search.find(self._wanted, limit, cursor))

    async def apage(self, limit: int = 50, cursor: str | None = None) -> TaskPage:
        find = self._connection.search.find(self._wanted, limit, cursor)
        return await self._connection.arun(find)

    def count(self) -> int:
        return self._connection.run(self._connection.search.count(self._wanted))

    async def acount(self) -> int:
        return await self._connection.arun(self._connection.search.count(self._wanted))

    def cancel(self) -> int:
        """Cancel those that are pending or running."""
        return self._connection.run(self._act("cancel")).done

    async def acancel(self) -> int:
        return (await self._connection.arun(self._act("cancel"))).done

    def retry(self, *, delay: Duration = 0, trial: int | None = None) -> int:
        """Queue the dead letters again, but for those whose unique key another task holds.

        With `trial`, that many go first, and the rest only once those have completed. If one of
        them does not, this raises `WrongState`.
        """
        connection = self._connection
        operation = connection.run(self._act("retry", check_delay(delay), trial))
        while operation.status == "running":
            with suppress(NotFound):
                connection.outcome(operation.trying[0], _TRIAL_CHECK_SECONDS)
            operation = connection.run(operations.finish(operation.operation_id))
        return _retried(operation)

    async def aretry(self, *, delay: Duration = 0, trial: int | None = None) -> int:
        connection = self._connection
        operation = await connection.arun(self._act("retry", check_delay(delay), trial))
        while operation.status == "running":
            with suppress(NotFound):
                await connection.aoutcome(operation.trying[0], _TRIAL_CHECK_SECONDS)
            operation = await connection.arun(operations.finish(operation.operation_id))
        return _retried(operation)

    def delete(self) -> int:
        """Delete them, from history too, but for those that run or whose results are needed."""
        return self._connection.run(self._act("delete")).done

    async def adelete(self) -> int:
        return (await self._connection.arun(self._act("delete"))).done

    def _act(self, action: Action, delay: float = 0, trial: int | None = None) -> Op[Operation]:
        if self._blank:  # Such as the `parent_id` of a task that has no parent.
            raise InvalidInput("has no value; leave it out if any will do", self._blank[0])
        _Retry.parse({"trial": trial})
        held = yield from self._connection.search.hold(action, self._wanted, delay, None, trial)
        return (yield from operations.carry_out(held, ACTOR))


def check_delay(delay: Duration) -> float:
    return _Retry.parse({"delay": as_seconds(delay)}).delay


def _retried(operation: Operation) -> int:
    if operation.stopped:
        raise WrongState(f"the trial failed, so no more were retried: {operation.stopped}")
    return operation.done


def _whole(page: TaskPage) -> list[TaskSummary]:
    if page.partial:
        raise HistoryUnavailable("history cannot be read now, so the list would lack tasks")
    return page.items
