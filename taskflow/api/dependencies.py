"""Whose data a request may reach."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from taskflow.api.tenants import Tenant, Tenants


async def current_tenant(connection: HTTPConnection) -> Tenant:
    """The only place where a tenant is chosen, and so the place to check who is calling.

    Every route and WebSocket that touches the store depends on it, except the health checks.
    """
    tenants: Tenants = connection.app.state.tenants
    return tenants[tenants.settings.tenant]


CurrentTenant = Annotated[Tenant, Depends(current_tenant)]
