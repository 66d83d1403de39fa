"""Redis and the archive as one list. With history unset, each method is just the store's own."""

import math
from functools import partial

from taskflow.core.bounds import MAX_PAGE_ITEMS
from taskflow.core.tasks.filters import Filter
from taskflow.core.tasks.models import Status, TaskPage, TaskSummary
from taskflow.core.tasks.operations import Action, Operation
from taskflow.core.times import from_micros, to_micros
from taskflow.history import tasks as table
from taskflow.history.connect import HistoryUnavailable
from taskflow.history.reads import Reader
from taskflow.store import tasks
from taskflow.store.calls import Op
from taskflow.store.integrations import archive
from taskflow.store.integrations.archive import Life
from taskflow.store.search import operations
from taskflow.store.tasks import listing

_NEVER_PRUNED: tuple[Status, ...] = ("pending", "running", "failed")
_PRUNED: tuple[Status, ...] = ("completed", "cancelled")


class Search:
    def __init__(self, history: Reader | None, tenant: str) -> None:
        self._history = history if history and history.is_on else None
        self._tenant = tenant

    def find(
        self, wanted: Filter, limit: int = 50, cursor: str | None = None, scan: int | None = None
    ) -> Op[TaskPage]:
        """As `listing.find`."""
        # Redis first: a task that is pruned between the two reads is then in both, not in neither.
        live = yield from listing.find(wanted, limit, cursor, scan)
        history = self._history_for(wanted)
        if history is None or any(task.task_id == wanted.q for task in live.items):
            return live
        if live.next_cursor:  # Nothing older can be on this page.
            wanted = wanted.model_copy(update={"since": from_micros(live.next_cursor)})
        try:
            kept = yield from self._find_kept(history, wanted, limit, cursor, scan)
        except HistoryUnavailable:
            return live.model_copy(update={"partial": True})
        if any(task.task_id == wanted.q for task in kept.items):
            return kept
        page = _merge(live, kept, limit)
        if wanted.meta or wanted.key or wanted.fair_key:  # As in `listing.find`.
            page.scanned = max(live.scanned, len(page.items))
        return page

    def count(self, wanted: Filter) -> Op[int]:
        """As many as `find` would list. Raises `HistoryUnavailable`."""
        if (history := self._history_for(wanted)) is None:
            return (yield from listing.count(wanted))
        if (yield from self._must_confirm(wanted)):
            kept = yield from self.kept(wanted)
            return len(kept.keys() | (yield from listing.stamps(wanted)))

        outdated, is_complete = yield from archive.unarchived()
        if is_complete:
            # The archive counts what has ended, but for the few tasks that it has yet to hear of.
            live = 0
            for status in () if wanted.status else _NEVER_PRUNED:
                live += yield from listing.count_stored(wanted.with_status(status))
            for status in (wanted.status,) if wanted.status else _PRUNED:
                live += len((yield from listing.among(list(outdated), wanted.with_status(status))))
        else:
            live = len(stamps := (yield from listing.stamps(wanted)))
            outdated.update(stamps)
        query = partial(table.count, tenant=self._tenant, wanted=wanted, without=outdated)
        return live + ((yield from history.asking(query, is_long=True)) or 0)

    def kept(self, wanted: Filter) -> Op[dict[int, str]]:
        """The id of every match in the archive, by its stamp and newest first."""
        if (history := self._history_for(wanted)) is None:
            return {}
        if not (yield from self._must_confirm(wanted)):
            query = partial(table.matching_ids, tenant=self._tenant, wanted=wanted)
            found = (yield from history.asking(query, is_long=True)) or {}
            outdated, _ = yield from archive.unarchived()
            for stamp in outdated:
                found.pop(stamp, None)
            return found
        found, cursor = {}, None
        while True:
            page = yield from self._find_kept(history, wanted, MAX_PAGE_ITEMS, cursor)
            found |= {to_micros(task.created_at): task.task_id for task in page.items}
            if (cursor := page.next_cursor) is None:
                return found

    def hold(
        self,
        action: Action,
        wanted: Filter,
        delay: float = 0,
        operation_id: str | None = None,
        trial: int | None = None,
    ) -> Op[Operation]:
        """As `operations.hold`."""
        archived = self.within_reach(action).kept(wanted)
        return (yield from operations.hold(action, wanted, delay, archived, operation_id, trial))

    def within_reach(self, action: Action) -> "Search":
        """Only a deletion can reach a task that is only in the archive."""
        return self if action == "delete" else Search(None, self._tenant)

    def _history_for(self, wanted: Filter) -> Reader | None:
        is_live = wanted.group or wanted.waiting_for or wanted.status in _NEVER_PRUNED
        return None if is_live or wanted.limited_by else self._history

    def _must_confirm(self, wanted: Filter) -> Op[bool]:
        """Whether each match must be seen to show what is asked for."""
        if wanted.q or not wanted.may_be_masked:
            return bool(wanted.q)
        page = yield from self.find(wanted, listing.SHOWN_BY_MANY)
        return len(page.items) < listing.SHOWN_BY_MANY

    def _find_kept(
        self,
        history: Reader,
        wanted: Filter,
        limit: int,
        cursor: str | None,
        scan: int | None = None,
    ) -> Op[TaskPage]:
        redact = yield from tasks.catalog_redact()
        query = partial(table.find, tenant=self._tenant, wanted=wanted, redact=redact)
        page = TaskPage(items=[], next_cursor=cursor, scanned=0)
        while True:
            below = int(page.next_cursor) if page.next_cursor else None
            more = yield from history.asking(
                partial(query, limit=limit - len(page.items), below=below)
            )
            if more is None:
                return page.model_copy(update={"next_cursor": None})
            outdated = yield from archive.outdated([_life(task) for task in more.items])
            page.items += [task for task in more.items if _life(task) not in outdated]
            page.next_cursor, page.scanned = more.next_cursor, page.scanned + more.scanned
            is_spent = wanted.q and page.scanned >= (scan or math.inf)
            if page.next_cursor is None or len(page.items) == limit or is_spent:
                return page


def _merge(live: TaskPage, kept: TaskPage, limit: int) -> TaskPage:
    """Both are newest first. They can be merged only as far as both have looked."""
    horizon = max(int(page.next_cursor or 0) for page in (live, kept))
    by_life = {_life(task): task for task in (*kept.items, *live.items)}
    items = [task for task in by_life.values() if to_micros(task.created_at) >= horizon]
    items.sort(key=lambda task: task.created_at, reverse=True)
    if len(items) > limit:
        items, horizon = items[:limit], to_micros(items[limit - 1].created_at)
    return TaskPage(
        items=items,
        next_cursor=str(horizon) if horizon else None,
        scanned=max(live.scanned, kept.scanned),
    )


def _life(task: TaskSummary) -> Life:
    return Life(task.task_id, task.created_at)
