"""Taskflow against other queues."""

import statistics
from collections.abc import Iterable, Iterator

from benchmarks.report import Finding, medians
from benchmarks.rig import Rig
from benchmarks.work import NAP_SECONDS

US = "Taskflow"
PEERS = ("Celery", "Dramatiq", "Huey", "Taskiq", "streaQ", "RQ", "BullMQ")
NODE = "BullMQ Node"
ALL = (US, *PEERS, NODE)
SLOTS = 16

_KINDS = {"noop": "def", "async_noop": "async def"}
# Huey's producer gets no answer from Redis that it could fail on.
_ACKNOWLEDGING = tuple(name for name in PEERS if name != "Huey")


def _lead(work: str, rates: dict[str, float], target: float, rivals: Iterable[str]) -> Finding:
    best = max((name for name in rivals if name in rates), key=rates.__getitem__)
    ratio = rates[US] / rates[best]
    return Finding(work, f"{ratio:.2f}x {best}", f"{target}x", ratio >= target, rates, "tasks/s")


def _drain_rate(rig: Rig, name: str, task: str, count: int) -> float:
    rig.reset()
    rig.produce(name, "bulk", task, count)
    return rig.drain_rate(name, count)


def _drain_rates(rig: Rig, task: str, counts: dict[str, int], rounds: int) -> dict[str, float]:
    able = (name for name in counts if hasattr(rig.contender(name), task))
    return medians(able, lambda name: _drain_rate(rig, name, task, counts[name]), rounds)


def drain(rig: Rig, rounds: int) -> Iterator[Finding]:
    # A few seconds' work for each.
    counts = {US: 60_000, NODE: 25_000} | dict.fromkeys(PEERS, 3000) | {"RQ": 500}
    runs = [
        (name, task) for name in counts for task in _KINDS if hasattr(rig.contender(name), task)
    ]
    measured = medians(runs, lambda run: _drain_rate(rig, *run, counts[run[0]]), rounds)
    # Node.js has one kind of handler, whose figure stands beside both.
    rates = {kind: {NODE: measured[NODE, "noop"]} for kind in _KINDS.values()}
    for (name, task), rate in measured.items():
        rates[_KINDS[task]][name] = rate
    fastest = {name: max(each.get(name, 0) for each in rates.values()) for name in PEERS}
    for kind, each in rates.items():
        yield _lead(f"Drain, {kind}", each, 3, [NODE])
        yield _lead(f"Drain, {kind}, beside Python queues", {US: each[US]} | fastest, 12, PEERS)


def synced(rig: Rig, rounds: int) -> Iterator[Finding]:
    with rig.syncing():
        rates = _drain_rates(rig, "noop", {US: 60_000, NODE: 15_000}, rounds)
    yield _lead("Drain, every write synced", rates, 4, [NODE])


def sleep(rig: Rig, rounds: int) -> Iterator[Finding]:
    rates = _drain_rates(rig, "nap", dict.fromkeys(ALL, 3000) | {"RQ": 200}, rounds)
    share = rates[US] / (SLOTS / NAP_SECONDS)
    yield Finding("10 ms tasks", f"{share:.0%} of ideal", "90%", share >= 0.9, rates, "tasks/s")


def submit(rig: Rig, rounds: int) -> Iterator[Finding]:
    def rate(name: str, way: str, count: int) -> float:
        rig.reset()
        return rig.produce(name, way, "noop", count)

    single = medians((US, *PEERS), lambda name: rate(name, "single", 3000), rounds)
    yield _lead("Submit, one at a time", single, 1.1, _ACKNOWLEDGING)
    counts = {US: 50_000, "BullMQ": 20_000}
    with_bulk = [name for name in (US, *PEERS) if hasattr(rig.contender(name), "bulk")]
    bulk = medians(with_bulk, lambda name: rate(name, "bulk", counts.get(name, 5000)), rounds)
    yield _lead("Submit in bulk", bulk, 4, ["BullMQ"])


def latency(rig: Rig, rounds: int) -> Iterator[Finding]:
    def measure(name: str) -> float:
        rig.reset()
        with rig.worker(name):
            rig.produce(name, "paced", "stamp", 0)
            rig.notes(1)
            rig.produce(name, "paced", "stamp", 100)
            return statistics.median(rig.notes(102)[2:]) * 1000

    delays = medians(ALL, measure, rounds)
    best = min(ALL[1:], key=delays.__getitem__)
    ratio = delays[US] / delays[best]
    outcome = f"{ratio:.2f}x {best}'s"
    yield Finding("Idle submit-to-start", outcome, "1.1x", ratio <= 1.1, delays, "ms")
