"""Compares the producer's receipts, the handlers' ledger and the store."""

import itertools
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from taskflow.core.errors import NotFound
from taskflow.store import tasks
from taskflow.store.checks import integrity
from taskflow.store.monitoring import metrics
from tests.chaos.handlers import CONCURRENCY, LEDGER, PROCESS_LEDGER
from tests.chaos.processes import Ledger, audit_processes

FAILINGS = (
    "lost",
    "stuck",
    "finished twice",
    "run again without cause",
    "run out of order",
    "over the limit",
    "run with an old payload",
    "lost signals",
    "doubled children",
    "saved steps run again",
    "index faults",
)


@dataclass
class Findings:
    counts: Counter = field(default_factory=Counter)
    # Seconds from a kill until each task that it cut short was ready again, by kind of kill.
    # Its next start would also count the wait behind tasks of a higher priority.
    recoveries: dict = field(default_factory=lambda: defaultdict(list))

    @property
    def failings(self):
        return {name: self.counts[name] for name in FAILINGS if self.counts[name]}

    def __str__(self):
        others = [name for name in self.counts if name not in FAILINGS]
        lines = [f"{name:<26}{self.counts[name]:>9,}" for name in (*others, *FAILINGS)]
        lines += [
            f"ready again after {fate}: median {statistics.median(times):.1f} s, "
            f"longest {max(times):.1f} s ({len(times)} tasks)"
            for fate, times in sorted(self.recoveries.items())
        ]
        return "\n".join(lines)


def audit(store, producer, folder, deaths):
    findings = Findings()
    counts = findings.counts
    starts, ends = _read_ledger(folder / LEDGER)
    of_processes = Ledger(folder / PROCESS_LEDGER)
    counts["acknowledged"] = len(producer.acknowledged)
    counts["submissions refused"] = producer.refusals
    audit_processes(store, producer.processes, of_processes, counts)
    # When the attempt whose result the store kept began and ended, by the handler's own account.
    spans, limited = {}, []
    for task_id in {*producer.acknowledged, *of_processes.child_ids}.difference(producer.processes):
        try:
            task = store.run(tasks.get(task_id))
        except NotFound:
            counts["lost"] += 1
            continue
        if "runs in its place" in (task.note or ""):
            counts["stuck"] += store.run(tasks.result(task_id)).status != "completed"
            continue
        if task.status != "completed":
            counts["stuck"] += 1
            continue
        author = store.run(tasks.result(task_id)).result
        if (task_id, author) not in ends:
            counts["lost"] += 1
            continue
        spans[task_id] = (
            max(at for n, at in starts[task_id] if n == author),
            ends[task_id, author],
        )
        if task_id in producer.edits:
            counts["run with an old payload"] += task.payload["edit"] < producer.edits[task_id]
        if task.name == "limited":
            limited.append(spans[task_id])
        outcomes = [each.outcome for each in task.attempts if each.number >= author]
        counts["finished twice"] += outcomes != ["completed"]
        counts["run again without cause"] += len(starts[task_id]) > task.attempts[-1].number
        cut_short = [each.number for each in task.attempts if each.outcome in ("lost", "released")]
        counts["executed again"] += any(number in cut_short for number, _ in starts[task_id])
        _note_recoveries(findings, task, deaths)

    overview = store.run(metrics.overview())
    counts["finished twice"] += overview.totals.completed - overview.tasks.completed
    counts["run out of order"] = sum(
        at < spans[parent][1]
        for child, parents in producer.parents.items()
        for parent in parents
        if parent in spans
        for _, at in starts[child]
    )
    changes = sorted(pair for start, end in limited for pair in ((start, 1), (end, -1)))
    counts["over the limit"] = sum(
        running > CONCURRENCY for running in itertools.accumulate(step for _, step in changes)
    )
    counts["index faults"] = len(store.run(integrity.verify()))
    return findings


def _read_ledger(path):
    starts, ends = defaultdict(list), {}
    for line in path.read_text().splitlines():
        what, task_id, attempt, at = line.split()
        if what == "start":
            starts[task_id].append((int(attempt), float(at)))
        else:
            ends[task_id, int(attempt)] = float(at)
    return starts, ends


def _note_recoveries(findings, task, deaths):
    for attempt in task.attempts:
        pid = int(attempt.worker_id.split("-")[-2])
        if attempt.outcome == "lost" and pid in deaths:
            fate, at = deaths[pid]
            findings.recoveries[fate].append(attempt.finished_at.timestamp() - at)
