"""One run. `make chaos` calls `python -m tests.chaos.run`."""

import argparse
import contextlib
import io
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from taskflow.store import Store, metrics
from tests.chaos import handlers
from tests.chaos.audit import audit
from tests.chaos.faults import System
from tests.chaos.producer import Producer
from tests.support.proxy import Proxy
from tests.support.servers import RedisServer
from tests.support.stack import CHECKOUT, Stack

# Safeguards that can be taken out of a copy of the code, to show that the audit notices.
SABOTAGE = {
    "token": ("lib/task.lua", " and task.status == 'running' and task.token == token", ""),
    "recovery": ("recover.lua", "ipairs(dead)", "ipairs({})"),
}


def run(folder, seed, count, seconds, lease=10, gap=3, sabotage=None):
    chance = random.Random(seed)
    with contextlib.ExitStack() as cleanup:
        server = RedisServer(folder / "redis", appendonly="yes", appendfsync="always")
        proxy = cleanup.enter_context(Proxy(cleanup.enter_context(server).port))
        store = cleanup.enter_context(contextlib.closing(Store(server.url, timeout=60)))
        stack = cleanup.enter_context(contextlib.closing(Stack(proxy.url, folder)))
        stack.environment |= {"TASKFLOW_LEASE_SECONDS": lease, "TASKFLOW_STORE_TIMEOUT": 2.5}
        if sabotage:
            stack.environment["PYTHONPATH"] = f"{_sabotaged(folder, sabotage)}:{CHECKOUT}"
        environment = {"REDIS_URL": proxy.url, "TASKFLOW_STORE_TIMEOUT": "2.5"}
        cleanup.enter_context(mock.patch.dict(os.environ, environment))
        cleanup.callback(handlers.app.close)

        system = System(stack, server, proxy, chance, lease)
        producer = Producer(seed, system.api.url)
        faults = Counter()
        background = cleanup.enter_context(ThreadPoolExecutor(1))
        producing = background.submit(producer.run, count, seconds)
        cleanup.callback(producer.stopped.set)  # A fault that raises may leave the store down.
        while not producing.done():
            for fault in system.faults():
                system.pause(chance.uniform(0.5, 1.5) * gap)
                if producing.done() and len(faults) == len(system.faults()):
                    break
                fault()
                faults[fault.__name__] += 1
        producing.result()
        _settle(system, store, patience=3 * lease + 20)
        findings = audit(store, producer, folder / handlers.LEDGER, system.deaths)
        findings.counts["faults"] = faults.total()
        return findings


def _settle(system, store, patience):
    """Until no task is left, or none has completed for `patience` seconds."""
    last, changed_at = None, time.monotonic()
    while time.monotonic() - changed_at < patience:
        counts = store.run(metrics.overview()).tasks
        if not (counts.pending or counts.running):
            return
        if counts.completed != last:
            last, changed_at = counts.completed, time.monotonic()
        system.pause(0.2)


def _sabotaged(folder, name):
    copy = shutil.copytree(CHECKOUT / "taskflow", folder / "sabotaged" / "taskflow")
    script, safeguard, replacement = SABOTAGE[name]
    path = copy / "store" / "lua" / script
    assert safeguard in path.read_text()
    path.write_text(path.read_text().replace(safeguard, replacement))
    return copy.parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=120, help="how long to submit for")
    parser.add_argument("--without", choices=SABOTAGE, help="take a safeguard out; it must fail")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="taskflow-chaos-"))
    print(f"seed {options.seed}; logs in {folder}", flush=True)
    with contextlib.redirect_stdout(io.StringIO()):
        findings = run(
            folder, options.seed, options.tasks, options.seconds, sabotage=options.without
        )
    print(findings)
    if findings.failings:
        sys.exit(f"FAILED: {findings.failings}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
