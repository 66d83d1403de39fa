"""Choosing tasks by flags, and listing them or acting on all of them."""

import time
from collections.abc import Mapping
from typing import Any, get_args

import click

from taskflow.cli.support import values
from taskflow.cli.support.client import Client
from taskflow.cli.support.options import given
from taskflow.cli.support.output import confirm, console, progress_bar
from taskflow.core.tasks.models import STATUSES, WaitingFor
from taskflow.core.wording import counted

_POLL_SECONDS, _SCAN = 0.2, 20_000
_DONE = {"cancel": "Cancelled {}", "retry": "Queued {} again", "delete": "Deleted {}"}

FILTERS = [
    click.Option(["--status"], type=click.Choice(STATUSES, case_sensitive=False)),
    click.Option(["--name"], help="Exactly this task name."),
    click.Option(["--type"], help="A task's name, or the part before its dot."),
    click.Option(["--queue"], metavar="NAME"),
    click.Option(["--priority"], type=values.PRIORITY),
    click.Option(["--since"], type=values.time, help="Created at or after this time."),
    click.Option(["--until"], type=values.time, help="Created up to this time."),
    click.Option(["--finished-since"], type=values.time, help="Ended at or after this time."),
    click.Option(["--finished-until"], type=values.time, help="Ended up to this time."),
    click.Option(["--waiting-for"], type=click.Choice(get_args(WaitingFor)), multiple=True),
    click.Option(["--parent"], metavar="ID", help="Called by this durable function."),
    click.Option(["--limited-by"], metavar="LIMIT", help="Unfinished, and under this limit."),
    click.Option(["--key"], help="The key of its limit."),
    click.Option(["--fair-key"], metavar="KEY"),
    click.Option(["--group"], help="A failure group, from `taskflow dlq groups`."),
    click.Option(
        ["--meta"], type=values.pair, metavar="NAME=VALUE", multiple=True, help="A label."
    ),
    click.Option(["--search", "q"], help="Text in the id, name, labels, payload or error."),
]


def as_filter(flags: Mapping[str, Any]) -> dict[str, Any]:
    """For a request's body."""
    wanted = given(flags)
    if pairs := wanted.get("meta"):
        wanted["meta"] = dict(pairs)
        if len(wanted["meta"]) < len(set(pairs)):
            raise click.UsageError("--meta gives two values for one name, which no task can have.")
    return wanted


def as_query(flags: Mapping[str, Any]) -> dict[str, Any]:
    return given({**flags, "meta": [":".join(pair) for pair in flags.get("meta", ())] or None})


def find(api: Client, path: str, flags: Mapping[str, Any]) -> Any:
    """A search of text may take a while, so a terminal is shown how far it has come."""
    query = as_query(flags)
    if not (query.get("q") and console(stderr=True).is_terminal):
        return api.page(path, **query)
    others = {name: query[name] for name in query.keys() - {"q", "limit", "cursor"}}
    others |= {"status": "failed"} if path == "/tasks/dead" else {}
    with progress_bar() as progress:
        bar = progress.add_task("Searching", total=api.get("/tasks/count", **others)["count"])
        return api.page(
            path, on_page=lambda page: progress.advance(bar, page["scanned"]), scan=_SCAN, **query
        )


def act_on_all(
    api: Client, action: str, wanted: Mapping[str, Any], yes: bool, what: str = "{}", **more: Any
) -> Any:
    """Ask, and act on just the tasks that were counted. Gives the operation once it has ended.

    `what` words the question, with `{}` for the tasks. Ctrl-C cancels the operation.
    """
    held = api.post("/tasks/bulk", {"action": action, "filter": wanted, "hold": True, **more})
    path = f"/operations/{held['operation_id']}"
    noun = "dead letter" if wanted.get("status") == "failed" else "task"
    try:
        if held["matched"]:
            tasks = what.replace("{}", counted(held["matched"], noun), 1)
            confirm(f"{action.capitalize()} {tasks}?", yes)
        api.post(f"{path}/start")
        with progress_bar() as progress:
            bar = progress.add_task(action.capitalize(), total=held["matched"])
            while (operation := api.get(path))["status"] == "running":
                reached = operation["done"] + operation["refused"]
                stage = "Trying a few" if operation["trying"] else action.capitalize()
                progress.update(bar, completed=reached, description=stage)
                time.sleep(_POLL_SECONDS)
    except (KeyboardInterrupt, click.Abort):
        operation = api.post(f"{path}/cancel")
        if operation["done"]:
            click.echo(outcome(operation), err=True)
        raise
    return operation


def outcome(operation: Mapping[str, Any], noun: str = "task") -> str:
    lines = [f"{_DONE[operation['action']].format(counted(operation['done'], noun))}."]
    lines += (f"Left {count:,}: {reason}." for reason, count in operation["reasons"].items())
    if operation["stopped"]:
        lines.append(f"The trial failed: {operation['stopped']}.")
    elif operation["trying"]:
        lines.append(f"Waiting for {', '.join(operation['trying'])} to complete.")
    if left := operation["matched"] - operation["done"] - operation["refused"]:
        is_over = operation["status"] == "cancelled"
        lines.append(f"{'Stopped before' if is_over else 'Still to do:'} {left:,} more.")
    return "\n".join(lines)
