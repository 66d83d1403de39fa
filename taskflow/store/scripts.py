"""Assembles the Lua scripts.

A script's first line gives its flags. One marked `no-writes` is put together with the prelude
alone; any other also gets the library of transitions, and commits what they buffered.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_LIBRARY = (
    "buffers",
    "stats",
    "archive",
    "task",
    "queues",
    "limits",
    "graph",
    "lifecycle",
    "attempts",
    "registry",
    "intake",
    "commit",
)
# Redis runs a script's definitions on every call, so these are only for scripts that name them.
_ON_REQUEST = {"Alerts.": "alerts"}


@dataclass(frozen=True, slots=True)
class Source:
    text: str
    sha: str


@cache
def source(name: str) -> Source:
    flags, _, body = _read(name).partition("\n")
    if "no-writes" in flags:
        parts = [flags, _read("lib/prelude"), body]
    else:
        requested = (part for prefix, part in _ON_REQUEST.items() if prefix in body)
        library = (_read(f"lib/{part}") for part in ("prelude", *_LIBRARY, *requested))
        parts = [flags, *library, f"return transaction(function()\n{body}\nend)"]
    text = "\n".join(parts)
    return Source(text, hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest())


def _read(name: str) -> str:
    return files("taskflow.store").joinpath(f"lua/{name}.lua").read_text(encoding="utf-8")
