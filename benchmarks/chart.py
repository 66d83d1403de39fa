"""The README's chart."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from benchmarks.peers import US

_INK = "#7d8590"  # Legible on a light page and on a dark one.


def draw(rates: dict[str, float], path: Path) -> None:
    names = sorted(rates, key=rates.__getitem__)
    style = {"text.color": _INK, "ytick.color": _INK, "svg.fonttype": "none", "svg.hashsalt": US}
    with mpl.rc_context(style):
        figure = Figure(figsize=(7, 2.8), layout="constrained")
        axes = figure.subplots()
        colours = ["#4f6df5" if name == US else "#a8b1bd" for name in names]
        bars = axes.barh(names, [rates[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=4)
        axes.set_title("No-op tasks a second: one worker process, results stored", loc="left")
        axes.margins(x=0.1)
        axes.xaxis.set_visible(False)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
