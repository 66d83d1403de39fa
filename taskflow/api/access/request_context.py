"""One request, as access control sees it: who sent it, for which tenant, and what it did."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

from pydantic import BaseModel
from starlette.requests import HTTPConnection
from starlette.types import Scope

from taskflow.api.access import origins
from taskflow.api.access.credentials import Credentials, Denied
from taskflow.api.access.login import SiteLogin
from taskflow.api.tenants import Tenants
from taskflow.core.access.audit import TASKS_PER_RECORD, Actor, AuditOutcome, Deed
from taskflow.core.access.callers import AccessSettings, Caller, mask_keys
from taskflow.core.errors import InvalidInput, TaskflowError
from taskflow.core.masking import MASK
from taskflow.core.names import SHORT_NAME_RULE, is_short_name
from taskflow.store.access import audit

M = TypeVar("M", bound=BaseModel)

log = logging.getLogger(__name__)

SESSION_COOKIE = "taskflow_session"
# Not a credential: it is the tenant that a new tab starts with.
TENANT_COOKIE = "taskflow_tenant"

_LOCAL = Caller("local", "admin", None)
_ANYONE = Caller("anonymous", "admin", None)
_MOST_TEXT_CHARS = 300
# A socket that sends all the time costs the store no more than one read in this long.
_FRESH_SECONDS = 0.05
# Asking the site may cost it a query.
_FRESH_LOGIN_SECONDS = 1

current: ContextVar["RequestContext"] = ContextVar("context")


def noted(fact: M) -> M:
    """Add to the audit record of the running request. Never a payload, or anything secret."""
    current.get().detail = fact.model_dump_json(exclude_none=True)
    return fact


class RequestContext:
    def __init__(self, scope: Scope, action: str, target: str | None) -> None:
        state = scope["app"].state
        self.credentials: Credentials = scope["credentials"]
        self.login: SiteLogin | None = state.login
        self.headers = dict(scope["headers"])
        self.caller: Caller | None = None
        # The session's token, if that is what the caller is known by.
        self.session: str | None = None
        # The tenant that the caller named, or is bound to.
        self.chosen_tenant: str | None = None
        # For the audit log. A route may make them more exact.
        self.action = action
        self.targets: Sequence[str | None] = (target,)
        self.task_ids: list[str] = []
        self.detail: str | None = None
        self._scope = scope
        self._settings: AccessSettings = state.access
        self._tenants: Tenants = scope["tenants"]
        self._checked_at = 0.0

    @property
    def tenant(self) -> str:
        return self.chosen_tenant or self._tenants.settings.tenant

    @property
    def known_caller(self) -> Caller:
        assert self.caller is not None
        return self.caller

    async def identify(self) -> Caller:
        """Find the caller and their tenant. Raises `Denied`."""
        self._checked_at = time.monotonic()
        caller = self.caller = await self._find_caller()
        named = self.headers.get(b"x-taskflow-tenant", b"").decode("latin-1")
        # A browser's WebSockets, event streams and links cannot send the header.
        is_read = self._scope.get("method", "GET") == "GET"
        if not named and is_read and b"tenant=" in self._scope["query_string"]:
            named = HTTPConnection(self._scope).query_params.get("tenant", "")
        if named and not is_short_name(named):
            raise InvalidInput(f"must be {SHORT_NAME_RULE}", "X-Taskflow-Tenant")
        if not (named or caller.tenant):
            remembered = self.cookie(TENANT_COOKIE) or ""
            named = remembered if is_short_name(remembered) else ""
        self.choose_tenant(named or None)
        return caller

    async def confirm(self) -> None:
        """For requests that last: raises `Denied` if the key or session is gone by now.

        So too if the site has given its user another role or tenant than the request began with.
        """
        fresh = _FRESH_LOGIN_SECONDS if self.login and self._key() is None else _FRESH_SECONDS
        stale_before = max(time.monotonic() - fresh, self.credentials.withdrawn_at)
        if self._checked_at <= stale_before:
            before = self.caller
            now = await self.identify()
            if before and (now.role, now.tenant) != (before.role, before.tenant):
                raise Denied(403, "the caller's role or tenant has changed; ask again")

    async def admit_to_page(self) -> None:
        """A page shows no tenant's data, so a link from another origin may lead to it."""
        if self.login:
            key = self._key()
            await (self.credentials.of_key(key) if key else self.login.identify(self._scope))

    def choose_tenant(self, name: str | None) -> None:
        own = self.known_caller.tenant
        self.chosen_tenant = own or name
        if own and name not in (None, own):
            raise Denied(403, f"the caller is of the tenant {own}, and may not act for {name}")

    def refuse_other_origins(self, caller: Caller | None = None) -> None:
        if origins.is_from_another_origin(self.headers):
            raise Denied(403, "a page on another origin must send an API key", caller)

    @property
    def actor(self) -> Actor:
        return self._actor(self.caller)

    def cookie(self, name: str) -> str | None:
        if b"cookie" not in self.headers:
            return None
        return HTTPConnection(self._scope).cookies.get(name) or None

    async def record(self, status: int) -> None:
        """Audit the action. It has happened, so a fault here does not change its answer."""
        outcome: AuditOutcome = "done" if status < 400 else "failed"
        targets = self.targets or [None]
        deeds = [self._deed(self.caller, each, outcome, status, self.detail) for each in targets]
        if self.task_ids:
            deeds = [
                deeds[0].model_copy(update={"task_ids": self.task_ids[n : n + TASKS_PER_RECORD]})
                for n in range(0, len(self.task_ids), TASKS_PER_RECORD)
            ]
        try:
            async with self._tenants.using(self.tenant) as tenant:
                await tenant.store.run(audit.record(deeds))
        except TaskflowError as error:
            for deed in deeds:
                log.error(
                    "not audited (%s): %s", error, deed.model_dump_json(exclude_defaults=True)
                )

    async def record_refusal(self, denial: Denied) -> None:
        caller = denial.caller or self.caller
        # A stranger's refusal goes to the API's own tenant, who may not see what it asked for.
        target = self.targets[0] if caller and self.targets else None
        deed = self._deed(caller, target, "refused", denial.status, str(denial))
        with suppress(TaskflowError):
            async with self._tenants.using((caller and caller.tenant) or self.tenant) as tenant:
                await tenant.store.run(audit.record_refusal(deed))

    async def _find_caller(self) -> Caller:
        if self.login and self._key() is None:
            user = await self.login.identify(self._scope)
            self.refuse_other_origins(user)
            return user
        mode = "keys" if self.login else self._settings.auth
        try:
            if caller := await self._check_credential():
                return caller
        except Denied as denial:
            # With `local` too, or a revoked key would come back as an admin.
            if mode != "off" or denial.status != 401:
                raise
        if mode == "keys":
            raise Denied(401, "an API key is needed")
        if mode == "local" and (why := origins.why_not_local(self._scope, self.headers)):
            raise Denied(401, f"an API key is needed: {why}")
        self.refuse_other_origins()
        if mode == "local":
            return _LOCAL
        if origins.names_a_foreign_domain(self.headers, self._settings.allowed_hosts):
            raise Denied(403, "this host name needs an API key, or to be in TASKFLOW_ALLOWED_HOSTS")
        return _ANYONE

    def _key(self) -> str | None:
        scheme, _, token = self.headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            return None
        key = token.decode("latin-1").strip()
        return key if not self.login or self.credentials.is_ours(key) else None

    async def _check_credential(self) -> Caller | None:
        if (key := self._key()) is not None:
            return await self.credentials.of_key(key)
        if token := self.cookie(SESSION_COOKIE):
            self.refuse_other_origins()
            caller = await self.credentials.of_session(token)
            self.session = token
            return caller
        return None

    def _deed(
        self,
        caller: Caller | None,
        target: str | None,
        outcome: AuditOutcome,
        status: int,
        detail: str | None,
    ) -> Deed:
        return Deed(
            **dict(self._actor(caller)),
            action=self.action,
            target=self._storable(target),
            outcome=outcome,
            status=status,
            detail=self._storable(detail),
        )

    def _actor(self, caller: Caller | None) -> Actor:
        client = self._scope.get("client")
        return Actor(
            actor=(caller or _ANYONE).name[:_MOST_TEXT_CHARS],
            key_id=caller.key_id if caller else None,
            role=caller.role if caller else None,
            address=self._storable(client[0] if client else None),
        )

    def _storable(self, text: str | None) -> str | None:
        """Short, and without a key that was pasted where an id belongs."""
        if text is None:
            return None
        return MASK if text == self._settings.admin_key else mask_keys(text)[:_MOST_TEXT_CHARS]
