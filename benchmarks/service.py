"""The REST API against the least that FastAPI allows."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop

from benchmarks.report import Finding, medians
from benchmarks.rig import Rig, free_port, listens, running, until

_BODY = b'{"type":"cpu","payload":{"action":"fibonacci","n":30}}'
_REQUEST = (
    b"POST /tasks HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n%s" % (len(_BODY), _BODY)
)
_COMMANDS = {
    "Taskflow": "taskflow api",
    "minimal route": "uvicorn benchmarks.minimal_api:app --no-access-log",
}


@contextmanager
def api(name: str = "Taskflow") -> Iterator[int]:
    port = free_port()
    with running(*_COMMANDS[name].split(), "--port", str(port)):
        until(lambda: listens(port))
        yield port


def http(rig: Rig, rounds: int) -> Iterator[Finding]:
    def measure(name: str) -> float:
        rig.reset()
        with api(name) as port:
            uvloop.run(_post(port, seconds=1))
            return uvloop.run(_post(port, seconds=3))

    rates = medians(_COMMANDS, measure, rounds)
    ratio = rates["Taskflow"] / rates["minimal route"]
    yield Finding(
        "POST /tasks", f"{ratio:.1f}x a minimal route", "1x", ratio >= 1, rates, "requests/s"
    )


async def _post(port: int, seconds: float, connections: int = 32) -> float:
    """On bare sockets, since an HTTP client would use more of the machine than the server does."""

    async def converse() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        answered = 0
        while time.monotonic() < deadline:
            writer.write(_REQUEST)
            if not (answer := await reader.readuntil(b"}")).startswith(b"HTTP/1.1 202"):
                raise RuntimeError(answer)
            answered += 1
        writer.close()
        return answered

    deadline = time.monotonic() + seconds
    return sum(await asyncio.gather(*(converse() for _ in range(connections)))) / seconds
