"""Which tasks exist."""

from taskflow.api.dependencies import CurrentTenant
from taskflow.api.routing import new_router
from taskflow.core.catalog import CatalogEntry
from taskflow.core.models import Page

router = new_router("catalogue")


@router.get("/catalog")
async def get_catalog(tenant: CurrentTenant) -> Page[CatalogEntry]:
    """The built-in tasks and those that workers have published, by name, in one page."""
    catalog = await tenant.catalog.get(max_age=0)
    return Page[CatalogEntry](items=catalog.offered(), next_cursor=None)
