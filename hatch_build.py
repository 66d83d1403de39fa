"""Builds the dashboard into the package, so that built files need not be committed."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OLDEST_NODE = (20, 19)
NO_NODE = "Node.js {}.{} or later was not found".format(*OLDEST_NODE)


class DashboardHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        output = root / "taskflow" / "api" / "dashboard"
        built_in_sdist = (root / "PKG-INFO").exists() and (output / "index.html").exists()
        # A checkout builds its own with `make run`.
        if version == "editable" or built_in_sdist:
            return
        if node_version() >= OLDEST_NODE:
            build(root / "frontend", output)
        elif output.exists():
            self.app.display_warning(f"{NO_NODE}: packing the dashboard that was built before.")
        else:
            self.app.display_warning(
                f"{NO_NODE}, so this build of Taskflow has no dashboard. Everything else works."
            )


def node_version() -> tuple[int, ...]:
    """Empty without Node.js and npm."""
    if not (shutil.which("node") and shutil.which("npm")):
        return ()
    version = subprocess.check_output(["node", "--print", "process.versions.node"], text=True)
    return tuple(map(int, version.split(".")[:2]))


def build(source: Path, output: Path) -> None:
    """Works on a copy, since `npm ci` would replace a developer's node_modules."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "frontend"
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns("node_modules"))
        for command in (
            ["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
            ["npm", "run", "build", "--", "--outDir", str(output)],
        ):
            subprocess.run(command, cwd=copy, check=True)
