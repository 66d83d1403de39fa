"""The Dockerfile's steps, replayed in clean folders with no container engine."""

import os
import re
import shutil
import subprocess

import pytest

from tests.deploy import smoke
from tests.support.servers import fetched, free_port
from tests.support.stack import CHECKOUT, Process, pools_of


def build_context(folder):
    """What .dockerignore lets through."""
    rules = (CHECKOUT / ".dockerignore").read_text().splitlines()
    allowed = [rule[1:] for rule in rules if rule.startswith("!")]
    tracked = subprocess.check_output(["git", "ls-files", *allowed], cwd=CHECKOUT, text=True)
    for name in tracked.splitlines():
        copy(CHECKOUT / name, folder / name)
    return folder


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def replay(folder, python):
    """Runs every stage but the last, which needs a Debian of its own. Gives that one's text."""
    context = build_context(folder / "context")
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ")
    _, *stages, last = re.split(r"^FROM ", text, flags=re.M)
    for stage in stages:
        image, _, name = stage.split()[:3]
        root = folder / name
        # Python's image has no Node.js and no compiler.
        path = f"{python}/bin" if image.startswith("python:3.12") else os.environ["PATH"]
        environment = os.environ | {"PATH": path}
        for verb, rest in re.findall(r"^([A-Z]+) (.*)", stage, re.M):
            if verb == "WORKDIR":
                here = root / rest[1:]
                here.mkdir(parents=True)
            elif verb == "RUN":
                command = rest.replace("/opt/", f"{root}/opt/")
                subprocess.run(command, shell=True, cwd=here, env=environment, check=True)
            else:
                assert verb == "COPY"
                *sources, target = rest.split()
                origin = context
                if sources[0].startswith("--from="):
                    origin = folder / sources.pop(0).removeprefix("--from=")
                for source in (origin / each.lstrip("/") for each in sources):
                    into_folder = source.is_file() and target.endswith("/")
                    copy(source, here / target / (source.name if into_folder else ""))
        shutil.rmtree(here)  # The image does not keep the sources.
    return last


@pytest.mark.opt_in
@pytest.mark.timeout(900)
def test_what_the_dockerfile_installs_runs_tasks_and_serves_the_dashboard(
    tmp_path, store, redis_url, request
):
    last = replay(tmp_path, fetched("python=3.12"))
    assert last.startswith("python:3.12")
    (installed,) = re.findall(r"^COPY --from=build /(\S+)", last, re.M)
    (tmp_path / "app").mkdir()
    environment = {
        "PATH": str(tmp_path / "build" / installed / "bin"),
        "REDIS_URL": redis_url,
        "TASKFLOW_FILE_ROOT": str(CHECKOUT / "data"),
    }

    def start(*arguments):
        log = tmp_path / f"{arguments[0]}.log"
        process = Process(["taskflow", *arguments], log, cwd=tmp_path / "app", env=environment)
        request.addfinalizer(process.kill_all)
        return process

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    api, worker = start("api", "--port", str(port)), start("worker")
    api.until(lambda: "serving on" in api.output, "the API to listen")
    worker.until(lambda: pools_of(worker, store), "the worker to register")
    smoke.check(url, workers=1, file_root=CHECKOUT / "data")
