"""Queues the tasks whose time has come."""

from taskflow.store import Store, upkeep


def run_once(store: Store) -> upkeep.Step:
    return store.run(upkeep.promote())
