"""The dead-letter queue, and its failure groups."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Query, Response

from taskflow.api.access.request_context import noted
from taskflow.api.dependencies import CurrentContext, CurrentTenant
from taskflow.api.http.errors import refusals
from taskflow.api.http.filters import DeadLetterQuery
from taskflow.api.http.parameters import Cursor, GroupPath, IfMatch, PageLimit, TaskIdPath
from taskflow.api.http.routing import new_router
from taskflow.api.routers.tasks import Brief, get_task
from taskflow.core.errors import NotFound
from taskflow.core.requests import Key, Request, Seconds
from taskflow.core.tasks.models import FailureGroup, Page, Record, Task, TaskPage
from taskflow.core.tasks.revision import check_restart, revise
from taskflow.store import tasks
from taskflow.store.tasks import dlq

router = new_router("dead letters")


class Replay(Request):
    delay: Seconds = 0


class Retry(Replay):
    payload: dict[str, Any] | None = None
    """Replaces the payload. Secrets that are left masked keep their stored values."""
    from_step: Key | None = None
    """The label or id of a saved step. It and all that came after it are done again."""


class Retried(Record):
    retried: int


class Deleted(Record):
    deleted: int


@router.get("/tasks/dead")
async def list_dead_letters(
    query: Annotated[DeadLetterQuery, Query()], tenant: CurrentTenant
) -> TaskPage:
    """The latest failure comes first."""
    return await query.find(tenant, status="failed")


@router.delete("/dlq")
async def clear_dead_letters(tenant: CurrentTenant, context: CurrentContext) -> Deleted:
    return noted(Deleted(deleted=await tenant.store.run(dlq.clear(by=context.actor))))


@router.post("/dlq/retry")
async def retry_dead_letters(
    tenant: CurrentTenant, context: CurrentContext, replay: Replay | None = None
) -> Retried:
    """Retry every dead letter, except those whose `unique_key` another task now holds."""
    delay = replay.delay if replay else 0
    return noted(Retried(retried=await tenant.store.run(dlq.retry_all(None, delay, context.actor))))


@router.get("/dlq/groups")
async def list_groups(
    tenant: CurrentTenant,
    sort: Literal["latest", "count"] = "latest",
    limit: PageLimit = 50,
    cursor: Cursor = None,
) -> Page[FailureGroup]:
    """The group with the latest failure comes first, or that with the most tasks."""
    read = dlq.largest_groups if sort == "count" else dlq.groups
    return await tenant.store.run(read(limit, cursor))


@router.get("/dlq/groups/{group}", responses=refusals(404))
async def get_group(group: GroupPath, tenant: CurrentTenant) -> FailureGroup:
    return await tenant.store.run(dlq.group(group))


@router.post("/dlq/groups/{group}/retry", responses=refusals(404))
async def retry_group(
    group: GroupPath, tenant: CurrentTenant, context: CurrentContext, replay: Replay | None = None
) -> Retried:
    delay = replay.delay if replay else 0
    return noted(
        Retried(retried=await tenant.store.run(dlq.retry_all(group, delay, context.actor)))
    )


@router.delete("/dlq/groups/{group}", responses=refusals(404))
async def delete_group(group: GroupPath, tenant: CurrentTenant, context: CurrentContext) -> Deleted:
    return noted(Deleted(deleted=await tenant.store.run(dlq.clear(group, context.actor))))


@router.get("/dlq/{task_id}", responses=refusals(404))
async def get_dead_letter(
    task_id: TaskIdPath, response: Response, tenant: CurrentTenant, brief: Brief = False
) -> Task:
    task = await get_task(task_id, response, tenant, brief)
    if task.status != "failed":
        raise NotFound(f"{task_id} is {task.status}, and not in the dead-letter queue")
    return task


@router.post("/dlq/{task_id}/retry", responses=refusals(404, 409, 412))
async def retry_dead_letter(
    task_id: TaskIdPath,
    version: IfMatch,
    response: Response,
    tenant: CurrentTenant,
    retry: Retry | None = None,
) -> Task:
    """Queue it again with its id, its attempts so far and fresh retries."""
    retry = retry or Retry()
    check_restart(retry.payload, retry.from_step)
    if retry.from_step:
        noted(Retry(delay=retry.delay, from_step=retry.from_step))
    payload = filled = None
    if retry.payload is not None:
        task = await tenant.store.run(tasks.get(task_id))
        # The edit is of this version, so it must not be laid over a later one.
        version = version or task.version
        stored = await tenant.store.run(tasks.unmasked_payload(task_id))
        payload, filled = await tenant.catalog.apply(partial(revise, task, stored, retry.payload))
    await tenant.store.run(
        dlq.retry(task_id, retry.delay, payload, version, filled, retry.from_step)
    )
    return await get_task(task_id, response, tenant, brief=True)
