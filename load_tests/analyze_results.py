"""Print and plot the throughput, latency and errors of load tests. Exits with 1 on any error."""

import argparse
import csv
import os
import sys
from importlib.util import find_spec
from pathlib import Path

OWN_ENVIRONMENT = Path(__file__).resolve().parent / ".venv"
PERCENTILES = {"p50": "50%", "p95": "95%", "p99": "99%"}
LINE = "{:<38}{:>10}{:>9}{:>8}{:>8}{:>8}{:>8}"

Row = dict[str, str]


class Scenario:
    """The CSV files that Locust left of one run."""

    def __init__(self, folder: Path, name: str) -> None:
        def read(part: str) -> list[Row]:
            with (folder / f"{name}_{part}.csv").open(newline="", encoding="utf-8") as file:
                return list(csv.DictReader(file))

        self.name = name
        self.routes = read("stats")
        self.history = [
            row for row in read("stats_history") if row["User Count"] != "0" and row["50%"] != "N/A"
        ]
        self.errors = [
            *("{Occurrences} x {Method} {Name}: {Error}".format(**row) for row in read("failures")),
            *("{Count} x exception: {Message}".format(**row) for row in read("exceptions")),
        ]
        if not any(int(route["Request Count"]) for route in self.routes):
            self.errors.append("no request was made")


def report(scenario: Scenario) -> None:
    users = [int(row["User Count"]) for row in scenario.history] or [0]
    title = f"{scenario.name}, up to {max(users)} users"
    print(LINE.format(title, "requests", "per s", *(f"{p} ms" for p in PERCENTILES), "errors"))
    for route in scenario.routes:
        name = f"  {route['Type']} {route['Name']}" if route["Type"] else "  all"
        rate = f"{float(route['Requests/s']):.1f}"
        latencies = (route[column] for column in PERCENTILES.values())
        print(LINE.format(name, route["Request Count"], rate, *latencies, route["Failure Count"]))
    for error in scenario.errors:
        print(f"  ERROR {error}")
    print()


def plot(scenarios: list[Scenario], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 2.6 * len(scenarios)), layout="constrained")
    grid = figure.subplots(len(scenarios), 3, squeeze=False)
    charts = {
        "users": {"users": "User Count"},
        "per second": {"requests": "Requests/s", "errors": "Failures/s"},
        "latency, ms": PERCENTILES,
    }
    for scenario, panels in zip(scenarios, grid, strict=True):
        times = [int(row["Timestamp"]) for row in scenario.history]
        seconds = [time - times[0] for time in times]
        for panel, (title, lines) in zip(panels, charts.items(), strict=True):
            for label, column in lines.items():
                panel.plot(seconds, [float(row[column]) for row in scenario.history], label=label)
            panel.set(title=f"{scenario.name}: {title}", xlabel="seconds", ylim=(0, None))
            panel.legend(loc="upper left")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scenarios", nargs="*", help="by default, all that the folder holds")
    options = parser.parse_args()

    if not find_spec("matplotlib"):
        python = OWN_ENVIRONMENT / "bin" / "python"  # run_load_tests.sh makes it.
        if not python.exists() or Path(sys.prefix) == OWN_ENVIRONMENT:
            sys.exit("The plot needs matplotlib: pip install -r requirements.txt")
        os.execv(python, [python, *sys.argv])

    found = (path.name.removesuffix("_stats.csv") for path in options.folder.glob("*_stats.csv"))
    if not (names := options.scenarios or sorted(found)):
        sys.exit(f"{options.folder} holds no results; run run_load_tests.sh first")
    try:
        scenarios = [Scenario(options.folder, name) for name in names]
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing; run that scenario again")

    for scenario in scenarios:
        report(scenario)
    plot(scenarios, chart := options.folder / "load_tests.png")
    print(f"Plotted in {chart}")
    sys.exit(any(scenario.errors for scenario in scenarios))


if __name__ == "__main__":
    main()
