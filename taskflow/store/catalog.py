"""The tasks that workers have published. An entry outlives its workers."""

from taskflow.core.catalog import CatalogEntry
from taskflow.store.calls import Op, Script


def entries() -> Op[list[CatalogEntry]]:
    """Every live version of each task, newest first, or its last version if none is live."""
    live, published = yield Script("read_catalog")
    documents = dict.fromkeys(line for catalog in live for line in catalog.split(b"\n") if line)
    versions = [CatalogEntry.model_validate_json(document) for document in documents]
    names = {entry.name for entry in versions}
    rest = (CatalogEntry.model_validate_json(each) for each in published if each not in documents)
    return versions + [entry for entry in rest if entry.name not in names]
