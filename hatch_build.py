"""Builds the dashboard into the package, so that built files need not be committed."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DashboardHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        output = root / "taskflow" / "api" / "dashboard"
        built_in_sdist = (root / "PKG-INFO").exists() and (output / "index.html").exists()
        # A checkout builds its own with `make run`.
        if version == "editable" or built_in_sdist:
            return
        if shutil.which("npm"):
            build(root / "frontend", output)
        elif output.exists():
            self.app.display_warning("Node.js was not found: packing the dashboard built before.")
        else:
            self.app.display_warning(
                "Node.js was not found, so this build of Taskflow has no dashboard. "
                "To get one, install Node.js 20.19 or later and build again."
            )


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
