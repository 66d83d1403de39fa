"""How a store operation is described, apart from how it is run.

An operation is a generator that yields calls and is sent their replies. `Store` and `AsyncStore`
run the same generators, so each operation is written once.
"""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from taskflow.core.names import new_id

if TYPE_CHECKING:
    from taskflow.store.blobs.storage import BlobStorage

T = TypeVar("T")
# It is given a function that waits so many seconds at most, and says whether any answer has come.
Meanwhile: TypeAlias = Callable[[Callable[[float], bool]], object]


@dataclass(slots=True)
class Script:
    """Runs `scripts/NAME.lua`, which reads `args` by name and never looks inside `blobs`."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    blobs: Sequence[bytes] = ()
    # The caller will act on the write, so a failover must not undo it: it waits for replicas.
    lasts: bool = False
    # It also takes in a user's work, so it fails with fewer than TASKFLOW_WAIT_REPLICAS.
    acknowledges: bool = False
    # A command that blocks. The script is sent with it, so that it runs the moment that ends.
    after: "Command | None" = None
    # `Store` calls this each time that it has sent the script, and before it awaits the answer.
    meanwhile: Meanwhile | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.lasts or self.acknowledges or "receipt" in self.args


class Key(str):
    """A key's name within the tenant."""


@dataclass(slots=True)
class Command:
    """One plain command, which may keep the server from answering for `blocks` seconds."""

    words: Sequence[str | bytes | int | float]
    blocks: float = 0


@dataclass(slots=True)
class Pause:
    seconds: float


@dataclass(slots=True)
class BlobWork:
    """Slow work with large values, which `AsyncStore` keeps off its event loop."""

    run: Callable[["BlobStorage"], Any]


@dataclass(slots=True)
class Await:
    """Work that another thread is doing, such as a query of PostgreSQL."""

    future: Future[Any]


Call: TypeAlias = Script | Command | Pause | BlobWork | Await
Op: TypeAlias = Generator[Call, Any, T]


def action_args(**args: Any) -> dict[str, Any]:
    """Arguments of an operator's action. Its receipt lets a resend get the first answer."""
    given = {name: value for name, value in args.items() if value is not None}
    return given | {"receipt": new_id("receipt")}


def pairs(reply: list[bytes]) -> dict[str, bytes]:
    """A hash from its flat reply. The scripts clear a field by emptying it."""
    return {
        name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=True) if value
    }
