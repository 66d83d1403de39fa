"""Whose data a request may reach. `access.gate` has decided that before a route runs."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from taskflow.api.access import visits
from taskflow.api.tenants import Tenant, Tenants


async def current_tenant(connection: HTTPConnection) -> Tenant:
    tenant: Tenant = connection.scope["tenant"]
    return tenant


async def current_visit() -> visits.Visit:
    return visits.current.get()


async def _all_tenants(connection: HTTPConnection) -> Tenants:
    tenants: Tenants = connection.app.state.tenants
    return tenants


CurrentTenant = Annotated[Tenant, Depends(current_tenant)]
CurrentVisit = Annotated[visits.Visit, Depends(current_visit)]
# Only for the routes that manage keys and tenants. They ask the visit which the caller may reach.
AllTenants = Annotated[Tenants, Depends(_all_tenants)]
