"""Acting on many tasks: by their ids at once, or by a filter, as an operation."""

import hashlib
import logging
from typing import Annotated, Self

import fastapi
from fastapi import BackgroundTasks, Path
from pydantic import Field, model_validator

from taskflow.api.dependencies import CurrentContext, CurrentTenant
from taskflow.api.http.errors import refusals
from taskflow.api.http.parameters import IDEMPOTENT, idempotency_key
from taskflow.api.http.routing import new_router
from taskflow.api.tenants import Tenant
from taskflow.core.bounds import MAX_BATCH_TASKS
from taskflow.core.errors import NotFound, TaskflowError, WrongState
from taskflow.core.names import ShortName, TaskId
from taskflow.core.requests import Request, Seconds
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.models import Page, Record, Status
from taskflow.core.tasks.operations import Action, Operation, Trial
from taskflow.history.connect import HistoryUnavailable
from taskflow.store import tasks
from taskflow.store.search import operations
from taskflow.store.tasks import dlq, listing

log = logging.getLogger(__name__)

router = new_router("operations")

OperationId = Annotated[str, Path(pattern=r"^[A-Za-z0-9_]{1,80}$")]

_SINGLE_ACTIONS = {"cancel": "cancel_task", "retry": "retry_dead_letter", "delete": "delete_task"}


class BulkAction(Request):
    action: Action
    task_ids: list[TaskId] | None = Field(default=None, min_length=1, max_length=MAX_BATCH_TASKS)
    statuses: dict[TaskId, Status] = Field(default={}, max_length=MAX_BATCH_TASKS)
    """With `task_ids`: refuses a task that has ended or been retried since it had this one."""
    filter: Filter | None = None
    """In place of `task_ids`. An empty one matches every task."""
    delay: Seconds = 0
    """For `retry`: start the tasks after this long."""
    trial: Trial | None = None
    """For `retry` with `filter`: try this many first, and go on only if they all complete."""
    dry_run: bool = False
    """Only count."""
    hold: bool = False
    """With `filter`: choose the tasks now, and act on those once the operation is started."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.task_ids is None) == (self.filter is None):
            raise ValueError("give either task_ids or filter")
        if self.statuses if self.task_ids is None else self.hold:
            raise ValueError("statuses goes with task_ids, and hold with filter")
        if self.delay and self.action != "retry":
            raise ValueError("only a retry takes a delay")
        if self.trial and (self.action != "retry" or self.filter is None):
            raise ValueError("only a retry by filter takes a trial")
        return self


class Start(Request):
    delay: Seconds | None = None
    """For a retry, in place of the delay that it was made with."""
    trial: Trial | None = None
    """For a retry: try this many first, and go on only if they all complete."""


class BulkRefusal(Record):
    task_id: str
    detail: str


class BulkOutcome(Record):
    succeeded: list[str]
    refused: list[BulkRefusal]


class Matched(Record):
    matched: int
    operation_id: str | None
    """Null for a dry run."""


@router.post("/tasks/bulk", openapi_extra=IDEMPOTENT)
async def act_on_tasks(
    bulk: BulkAction,
    request: fastapi.Request,
    tenant: CurrentTenant,
    context: CurrentContext,
    background: BackgroundTasks,
) -> BulkOutcome | Matched:
    """Cancel, retry or delete each task by itself: one that is refused does not stop the rest.

    `task_ids` are done before the answer. A `filter` starts an operation.
    """
    if bulk.dry_run:
        context.action, context.detail = "count_for_action", bulk.action
        return Matched(matched=await _count(bulk, tenant), operation_id=None)
    if bulk.filter is None:
        outcome = BulkOutcome(succeeded=[], refused=[])
        # Audited task by task, so that a search for any of them finds it.
        context.action, context.targets = _SINGLE_ACTIONS[bulk.action], outcome.succeeded
        context.detail = "in bulk"
        await _act_on_each(bulk, tenant, outcome)
        return outcome

    chosen_id = None
    if key := idempotency_key(request):
        chosen_id = "op_" + hashlib.sha256(f"{key} {bulk!r}".encode()).hexdigest()[:24]
    operation = await tenant.store.run(
        tenant.search.hold(bulk.action, bulk.filter, bulk.delay, chosen_id, bulk.trial)
    )
    if bulk.hold:
        _note(context, "hold_operation", operation)
    else:
        await start_operation(operation.operation_id, tenant, context, background)
    return Matched(matched=operation.matched, operation_id=operation.operation_id)


@router.post("/queues/{queue}/purge", openapi_extra=IDEMPOTENT)
async def purge_queue(
    queue: ShortName,
    request: fastapi.Request,
    tenant: CurrentTenant,
    context: CurrentContext,
    background: BackgroundTasks,
) -> Matched:
    """Delete its pending tasks, whatever they wait for, as an operation."""
    purge = BulkAction(action="delete", filter=Filter(status="pending", queue=queue))
    matched = await act_on_tasks(purge, request, tenant, context, background)
    assert isinstance(matched, Matched)
    context.action, context.targets = "purge_queue", (queue,)
    context.detail = f"{matched.matched} matched, by {matched.operation_id}"
    return matched


@router.get("/operations")
async def list_operations(tenant: CurrentTenant) -> Page[Operation]:
    """Those that are running, oldest first; at most 100."""
    return Page(items=await tenant.store.run(operations.running()), next_cursor=None)


@router.get("/operations/{operation_id}", responses=refusals(404))
async def get_operation(operation_id: OperationId, tenant: CurrentTenant) -> Operation:
    """It can be read for a day after it ends."""
    return await tenant.store.run(operations.get(operation_id))


@router.post("/operations/{operation_id}/start", responses=refusals(404))
async def start_operation(
    operation_id: OperationId,
    tenant: CurrentTenant,
    context: CurrentContext,
    background: BackgroundTasks,
    start: Start | None = None,
) -> Operation:
    """Start one that is held, within ten minutes. A second start does nothing."""
    start = start or Start()
    starting = operations.start(operation_id, start.delay, start.trial, context.actor)
    operation = await tenant.store.run(starting)
    _note(context, f"{operation.action}_by_filter", operation)
    background.add_task(_finish, tenant, operation_id)
    return operation


@router.post("/operations/{operation_id}/cancel", responses=refusals(404))
async def cancel_operation(
    operation_id: OperationId, tenant: CurrentTenant, context: CurrentContext
) -> Operation:
    """Stop it where it is. One that has ended stays as it is."""
    operation = await tenant.store.run(operations.cancel(operation_id))
    _note(context, "cancel_operation", operation)
    return operation


async def _count(bulk: BulkAction, tenant: Tenant) -> int:
    if bulk.filter is None:
        return len(await tenant.store.run(listing.summaries(list(set(bulk.task_ids or ())))))
    return await tenant.store.run(tenant.search.within_reach(bulk.action).count(bulk.filter))


async def _act_on_each(bulk: BulkAction, tenant: Tenant, outcome: BulkOutcome) -> None:
    for task_id in dict.fromkeys(bulk.task_ids or ()):
        status = bulk.statuses.get(task_id)
        try:
            if bulk.action == "delete":
                await tenant.history.delete(tenant.store, task_id, status=status)
            elif bulk.action == "cancel":
                await tenant.store.run(tasks.cancel(task_id, status=status))
            elif status in (None, "failed"):
                await tenant.store.run(dlq.retry(task_id, bulk.delay))
            else:
                raise WrongState(f"{task_id} was {status}: only a dead letter can be retried")
        except (NotFound, WrongState, HistoryUnavailable) as error:
            outcome.refused.append(BulkRefusal(task_id=task_id, detail=str(error)))
        else:
            outcome.succeeded.append(task_id)


async def _finish(tenant: Tenant, operation_id: str) -> None:
    """So that it needs no other process. If this one fails, a worker or a scheduler goes on."""
    try:
        await tenant.store.run(operations.finish(operation_id))
    except TaskflowError as error:
        log.warning("left %s to a worker or a scheduler: %s", operation_id, error)


def _note(context: CurrentContext, action: str, operation: Operation) -> None:
    context.action, context.targets = action, (operation.operation_id,)
    context.detail = operation.for_audit()
