"""One tenant's workers over HTTP, as far as this process hears from them."""

import asyncio
import hashlib
import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from taskflow.api.catalog import CachedCatalog
from taskflow.api.claims import payloads
from taskflow.api.claims.upkeep import Upkeep
from taskflow.core.bounds import SCRIPT_BYTES
from taskflow.core.errors import InvalidInput, TaskflowError
from taskflow.core.monitoring.metrics import WorkerInfo
from taskflow.core.tasks import references
from taskflow.core.tasks.catalog import CALLBACK, Catalog, CatalogEntry
from taskflow.core.tasks.http_workers import MOST_HELD, ClaimRequest, Token
from taskflow.store import AsyncStore
from taskflow.store.execution import catalog, claims, http_claims, workers
from taskflow.store.execution.claims import MOST_PER_EXCHANGE, Claim, Report
from taskflow.store.scripting.constants import BLOBS

# This process fills these in for them. They get no batches.
_FEATURES = (references.FEATURE, BLOBS)
# A wake-up can be missed, so a waiting request asks this often.
_POLL_SECONDS = 1
# Redis would take a much shorter wait for none at all, and block for ever.
_LEAST_WAIT_SECONDS = 0.01


@dataclass(eq=False)
class _Line:
    """One worker's exchanges go one at a time, and the reports that gather share the next."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    waiting: list[tuple[Report, asyncio.Future[bool]]] = field(default_factory=list)


class HttpPool:
    def __init__(self, store: AsyncStore, known: CachedCatalog, lease: float) -> None:
        self.lease = lease
        self._store = store
        self._catalog = known
        self._lines: WeakValueDictionary[str, _Line] = WeakValueDictionary()
        self._upkeep = Upkeep(store)
        self._closed = False

    async def claim(
        self, request: ClaimRequest, receipt: str | None, is_there: Callable[[], Awaitable[bool]]
    ) -> list[Claim]:
        """Waits for the first claims, while the caller `is_there`."""
        deadline = time.monotonic() + request.wait
        entries = _entries(request, await self._catalog.get())
        info, was_woken = _describe(request, entries), False
        while await is_there():
            batch, was_woken = await self._take(info, entries, request.max, receipt), False
            if batch and batch.claims:
                if not await is_there():
                    await self.end([Report(claim, "unstarted") for claim in batch.claims])
                elif ready := await self._open(batch.claims):
                    return ready
                continue
            seconds = min(deadline - time.monotonic(), _POLL_SECONDS, self.lease / 3)
            if self._closed or seconds < _LEAST_WAIT_SECONDS:
                break
            if batch and batch.held < MOST_HELD:
                lists = await self._store.run(claims.wake_up_lists(info.worker_id, info.queues))
                was_woken = await self._store.run(claims.await_work(lists, seconds))
            else:
                await asyncio.sleep(seconds)
        if was_woken:  # An exchange with no room passes the wake-up on.
            await self._take(info, entries, 0, None)
        return []

    async def beat(self, token: Token) -> http_claims.Standing:
        self._upkeep.keep_going()
        return await self._store.run(http_claims.beat(token, self.lease))

    async def end(self, reports: list[Report]) -> list[bool]:
        """Says of each report whether it is its claim's outcome."""
        lines: dict[str, _Line] = {}
        verdicts: list[asyncio.Future[bool]] = []
        for report in reports:
            worker_id = http_claims.token_of(report.claim).worker_id
            line = lines[worker_id] = self._line(worker_id)
            verdicts.append(asyncio.get_running_loop().create_future())
            line.waiting.append((report, verdicts[-1]))
        for worker_id, line in lines.items():
            async with line.lock:
                while line.waiting and not all(verdict.done() for verdict in verdicts):
                    await self._send(worker_id, line)
        return await asyncio.gather(*verdicts)

    async def close(self) -> None:
        self._closed = True
        await self._upkeep.stop()

    def _line(self, worker_id: str) -> _Line:
        return self._lines.get(worker_id) or self._lines.setdefault(worker_id, _Line())

    async def _take(
        self, info: WorkerInfo, entries: list[CatalogEntry], most: int, receipt: str | None
    ) -> http_claims.Taken | None:
        """None while an earlier life of this worker is being evicted."""
        self._upkeep.keep_going()
        run, line = self._store.run, self._line(info.worker_id)
        arguments = (info.worker_id, self.lease, most, info.queues, receipt)
        async with line.lock:
            batch = await run(http_claims.take(*arguments))
            if batch is None:
                known = await self._catalog.get(max_age=0)
                if new := [entry for entry in entries if not known.get(entry.name)]:
                    await run(catalog.publish(new, if_new=True))
                await run(workers.register(info, entries, self.lease, None, _FEATURES, False))
                batch = await run(http_claims.take(*arguments))
            # One exchange looks at only so many tasks, which may all have been for others.
            if batch and batch.more and not batch.claims:
                batch = await run(http_claims.take(*arguments))
        return batch

    async def _open(self, found: list[Claim]) -> list[Claim]:
        faults = [await payloads.make_ready(each, self._store, self._catalog) for each in found]
        if reports := [report for report in faults if report]:
            await self.end(reports)
        return [claim for claim, fault in zip(found, faults, strict=True) if not fault]

    async def _send(self, worker_id: str, line: _Line) -> None:
        """If this is cancelled, the reports stay for the next request to send."""
        group, size = [], 0
        for report, verdict in line.waiting[:MOST_PER_EXCHANGE]:
            if size < SCRIPT_BYTES // 2:
                group.append((report, verdict))
                size += len(report.result) + 2 * len(str(report.failure or ""))
        reports = [report for report, _ in group]
        try:
            answers = await self._store.run(http_claims.end(worker_id, self.lease, reports))
        except TaskflowError as error:
            group = line.waiting[:]  # The others have waited as long as they should.
            for _, verdict in group:
                if not verdict.done():
                    verdict.set_exception(error)
        else:
            for (_, verdict), answer in zip(group, answers, strict=True):
                if not verdict.done():
                    verdict.set_result(answer)
        del line.waiting[: len(group)]


def _entries(request: ClaimRequest, known: Catalog) -> list[CatalogEntry]:
    entries = []
    for name in sorted(set(request.names)):
        entry = known.get(name) or CatalogEntry(name=name)
        if entry.name == CALLBACK:
            raise InvalidInput(f"only Taskflow's own workers send {CALLBACK}", "names")
        if entry.name != name:
            raise InvalidInput(f"{name} is another spelling of {entry.name}; use that", "names")
        if entry.batch:
            raise InvalidInput(f"{name} runs in batches, which only Python workers take", "names")
        entries.append(entry)
    return entries


def _describe(request: ClaimRequest, entries: list[CatalogEntry]) -> WorkerInfo:
    """What a registration fixes is part of the id, so a change of it is another worker."""
    queues = sorted(set(request.queues or ()))
    tasks = [(entry.name, entry.aliases, entry.limit) for entry in entries]
    fixed = json.dumps([request.worker, tasks, queues, request.concurrency, request.release])
    name = re.sub(r"[^\w.-]", "-", request.worker, flags=re.ASCII)[:64]
    return WorkerInfo(
        worker_id=f"{name}~{hashlib.sha256(fixed.encode()).hexdigest()[:8]}",
        hostname=request.worker,
        pid=0,
        app="http",
        queues=queues,
        concurrency=request.concurrency or request.max,
        release=request.release,
    )
