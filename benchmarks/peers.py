"""Taskflow against other queues."""

import statistics
from collections.abc import Iterator

from benchmarks.report import Finding, medians
from benchmarks.rig import Rig
from benchmarks.work import NAP_SECONDS

US = "Taskflow"
PEERS = ("Celery", "Dramatiq", "Huey", "Taskiq", "streaQ", "RQ")
ALL = (US, *PEERS)
SLOTS = 16


def _lead(work: str, rates: dict[str, float], target: float, rivals: tuple[str, ...]) -> Finding:
    best = max((name for name in rivals if name in rates), key=rates.__getitem__)
    ratio = rates[US] / rates[best]
    return Finding(work, f"{ratio:.1f}x {best}", f"{target}x", ratio >= target, rates, "tasks/s")


def _drain_rates(rig: Rig, task: str, counts: dict[str, int], rounds: int) -> dict[str, float]:
    def measure(name: str) -> float:
        rig.reset()
        rig.produce(name, "bulk", task, counts[name])
        return rig.drain_rate(name, counts[name])

    return medians((name for name in ALL if hasattr(rig.contender(name), task)), measure, rounds)


def drain(rig: Rig, rounds: int) -> Iterator[Finding]:
    # A few seconds' work for each.
    counts = {US: 60_000} | dict.fromkeys(PEERS, 3000) | {"RQ": 1000}
    for task, kind in (("noop", "sync"), ("async_noop", "async")):
        yield _lead(f"Drain, {kind} no-ops", _drain_rates(rig, task, counts, rounds), 10, PEERS)


def sleep(rig: Rig, rounds: int) -> Iterator[Finding]:
    rates = _drain_rates(rig, "nap", dict.fromkeys(ALL, 3000) | {"RQ": 200}, rounds)
    share = rates[US] / (SLOTS / NAP_SECONDS)
    yield Finding("10 ms tasks", f"{share:.0%} of ideal", "90%", share >= 0.9, rates, "tasks/s")


def submit(rig: Rig, rounds: int) -> Iterator[Finding]:
    def rate(name: str, way: str, count: int) -> float:
        rig.reset()
        return rig.produce(name, way, "noop", count)

    single = medians(ALL, lambda name: rate(name, "single", 3000), rounds)
    yield _lead("Submit, one at a time", single, 1, ("Dramatiq", "Taskiq"))
    with_bulk = [name for name in ALL if hasattr(rig.contender(name), "bulk")]
    bulk = medians(
        with_bulk, lambda name: rate(name, "bulk", 50_000 if name == US else 5000), rounds
    )
    yield _lead("Submit in bulk", bulk, 5, PEERS)


def latency(rig: Rig, rounds: int) -> Iterator[Finding]:
    def measure(name: str) -> float:
        rig.reset()
        with rig.worker(name):
            rig.produce(name, "paced", "stamp", 0)
            rig.notes(1)
            rig.produce(name, "paced", "stamp", 100)
            return statistics.median(rig.notes(102)[2:]) * 1000

    delays = medians(ALL, measure, rounds)
    best = min(PEERS, key=delays.__getitem__)
    ratio = delays[US] / delays[best]
    yield Finding("Idle submit-to-start", f"{ratio:.2f}x {best}'s", "1x", ratio <= 1, delays, "ms")
