"""Starting child processes that never outlive their parent."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from taskflow.core import tracing

_PR_SET_PDEATHSIG = 1


def spawn(
    module: str, descriptors: Sequence[int] = (), own_group: bool = False
) -> tuple[subprocess.Popen[bytes], Connection]:
    """Run a module in a fresh interpreter, which inherits no locks, threads or stale code.

    The child dies with the calling thread, so call this from one that lasts.
    """
    ours, theirs = socket.socketpair()
    with theirs:
        passed = [theirs.fileno(), *descriptors]
        # `-P` keeps the user's files from shadowing the standard library while it loads.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, passed)],
            stdin=subprocess.DEVNULL,
            pass_fds=passed,
            process_group=0 if own_group else None,
        )
    return process, Connection(ours.detach())


def join_parent() -> tuple[Connection, list[int]]:
    """The child's side of `spawn`."""
    if sys.platform == "linux":
        # Works even while a handler holds the GIL, when nothing could notice the closed pipe.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    pipe, *descriptors = map(int, sys.argv[1:])
    del sys.argv[1:]
    os.set_inheritable(pipe, False)
    return Connection(pipe), descriptors


def exit_now(status: int) -> NoReturn:
    """An ordinary exit would wait for handlers' threads, which may never end."""
    with suppress(Exception):
        tracing.flush()
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    if status == -signal.SIGKILL:
        return "was killed by SIGKILL (the kernel sends it when memory runs out)"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
