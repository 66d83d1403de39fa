"""Who the caller is, and the dashboard's sign-in. A page holds a cookie, and never a key."""

from fastapi import Request, Response
from pydantic import Field

from taskflow.api import pages
from taskflow.api.access.credentials import SESSION_SECONDS
from taskflow.api.access.visits import SESSION_COOKIE, TENANT_COOKIE, Visit
from taskflow.api.dependencies import CurrentVisit
from taskflow.api.errors import refusals
from taskflow.api.routing import new_router
from taskflow.core import submission
from taskflow.core.access import Role
from taskflow.core.models import Record
from taskflow.core.names import ShortName

router = new_router("access")


class SignIn(submission.Request):
    key: str | None = Field(None, max_length=1000, repr=False)
    """Leave it out to stay who you are, and only change tenant."""
    tenant: ShortName | None = None


class Session(Record):
    name: str
    role: Role
    tenant: str
    key_id: str | None
    all_tenants: bool
    """Whether the caller may pick another tenant."""
    signed_in: bool
    """Whether there is a session to sign out of."""


@router.get("/session", response_model=Session, responses=refusals(401, 403, 422, 503))
async def get_session(
    request: Request, response: Response, visit: CurrentVisit
) -> Session | Response:
    """Who the API takes the caller for. A browser that asks for a page gets the dashboard."""
    if "text/html" in request.headers.get("accept", ""):
        page = pages.dashboard_page()
        page.headers["Vary"] = "Accept"
        return page
    await visit.identify()
    response.headers["Cache-Control"] = "no-store"
    return _session(visit)


@router.post("/session", responses=refusals(401, 403, 413, 422, 503))
async def sign_in(
    body: SignIn, request: Request, response: Response, visit: CurrentVisit
) -> Session:
    """Trade a key for a cookie that lasts 12 hours, or until the key is revoked."""
    visit.refuse_other_origins()
    if body.key is None:
        await visit.identify()
        visit.choose_tenant(body.tenant)
    else:
        key = body.key.strip()
        visit.caller = await visit.credentials.of_key(key)
        visit.choose_tenant(body.tenant)
        if earlier := visit.cookie(SESSION_COOKIE):
            await visit.credentials.close_session(earlier)
        visit.session = await visit.credentials.open_session(key, visit.caller)
        _set_cookie(request, response, SESSION_COOKIE, visit.session)
        # Any key can do this at will, so a viewer's would be a way to flush the log.
        if visit.caller.is_at_least("operator"):
            await visit.record(200)
    _set_cookie(request, response, TENANT_COOKIE, body.tenant)
    return _session(visit)


@router.delete("/session", status_code=204, responses=refusals(403, 503))
async def sign_out(request: Request, response: Response, visit: CurrentVisit) -> None:
    visit.refuse_other_origins()
    if token := visit.cookie(SESSION_COOKIE):
        await visit.credentials.close_session(token)
    for name in (SESSION_COOKIE, TENANT_COOKIE):
        _set_cookie(request, response, name, None)


def _session(visit: Visit) -> Session:
    caller = visit.known_caller
    return Session(
        name=caller.name,
        role=caller.role,
        tenant=visit.tenant,
        key_id=caller.key_id,
        all_tenants=caller.tenant is None,
        signed_in=visit.session is not None,
    )


def _set_cookie(request: Request, response: Response, name: str, value: str | None) -> None:
    """None removes it."""
    # Behind a proxy that ends TLS, only the page's origin is sure to say so.
    schemes = (request.scope["scheme"], request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        name,
        value or "",
        max_age=SESSION_SECONDS if value else 0,
        secure="https" in schemes,
        httponly=True,
        samesite="strict",
    )
