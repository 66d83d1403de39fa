"""What an API process holds for each tenant."""

from taskflow.api.catalog import CachedCatalog
from taskflow.api.feed import EventFeed
from taskflow.api.intake import Intake
from taskflow.core import tracing
from taskflow.core.history import HistorySettings
from taskflow.core.models import Record, Status
from taskflow.core.settings import Settings
from taskflow.core.submission import NewTask, Submission, prepare
from taskflow.history.reads import Reader
from taskflow.store import AsyncStore
from taskflow.store.submissions import Idempotency


class Submitted(Record):
    task_id: str
    status: Status
    """`pending`, unless `task_id` or `unique_key` named a task that was already there."""


class Tenant:
    def __init__(self, name: str, settings: Settings, history: Reader) -> None:
        self.name = name
        self.settings = settings
        self.store = AsyncStore.from_settings(settings, tenant=name)
        self.history = history
        self.catalog = CachedCatalog(self.store)
        self.events = EventFeed(self.store)
        self._intake = Intake(self.store)

    async def prepare(self, submission: Submission, allow_unknown: bool = False) -> NewTask:
        """Check a submission against the catalogue, without storing it."""
        return await self.catalog.apply(lambda known: prepare(submission, known, allow_unknown))

    async def submit(
        self,
        submission: Submission,
        allow_unknown: bool = False,
        idempotency: Idempotency | None = None,
    ) -> Submitted:
        task = await self.prepare(submission, allow_unknown)
        with tracing.submitting([task]):
            task_id, status = await self._intake.submit(task, idempotency)
        return Submitted(task_id=task_id, status=status)

    async def close(self) -> None:
        await self.events.close()
        await self.store.close()


class Tenants:
    """Opens each tenant when it is first asked for."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._history = Reader(HistorySettings.load())
        # Opened now, so that a wrong setting stops the start and not the first request.
        self._open = {settings.tenant: Tenant(settings.tenant, settings, self._history)}

    def __getitem__(self, name: str) -> Tenant:
        if name not in self._open:
            self._open[name] = Tenant(name, self.settings, self._history)
        return self._open[name]

    async def dismiss_listeners(self) -> None:
        """Answer long polls now, so that they do not hold up a shutdown."""
        for tenant in list(self._open.values()):
            await tenant.events.close()

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].close()
        await self._history.close()
