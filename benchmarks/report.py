"""Rounds, and how their outcome is shown."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

K = TypeVar("K")


@dataclass(frozen=True)
class Finding:
    work: str
    outcome: str
    target: str
    met: bool
    figures: dict[str, float] = field(default_factory=dict)
    unit: str = ""

    def __str__(self) -> str:
        figures = ", ".join(f"{name} {_short(value)}" for name, value in self.figures.items())
        verdict = "met" if self.met else "MISSED"
        line = f"{self.work}: {self.outcome} (target {self.target}: {verdict})"
        return f"{line}\n    {self.unit}: {figures}" if figures else line


def medians(names: Iterable[K], measure: Callable[[K], float], rounds: int) -> dict[K, float]:
    """Each round measures every name in turn, so that a slow minute falls on all alike."""
    samples: dict[K, list[float]] = {name: [] for name in names}
    for _ in range(rounds):
        for name, taken in samples.items():
            taken.append(measure(name))
    return {name: statistics.median(taken) for name, taken in samples.items()}


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
