"""Queues the tasks whose time has come."""

from taskflow.store import upkeep
from taskflow.store.runners import Store


def run_once(store: Store) -> upkeep.Step:
    return store.run(upkeep.promote())
