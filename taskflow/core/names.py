"""The shapes of ids and names. None may hold a space or `|`, which the store uses to join them."""

import os
import re
import time
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, StringConstraints

SHORT_NAME_PATTERN = r"^[A-Za-z0-9_.-]{1,64}$"
SHORT_NAME_RULE = "1 to 64 letters, digits or _.-"
TASK_ID_PATTERN = r"^task_[A-Za-z0-9_.-]{1,75}$"
HTTP_URL_PATTERN = r"^https?://[^\s/]\S*$"

# A tenant or a queue.
ShortName = Annotated[str, StringConstraints(pattern=SHORT_NAME_PATTERN)]
# With the length in the pattern, 128 copies of Unicode's `\w` would cost every process 12 MB.
TaskName = Annotated[str, StringConstraints(pattern=r"^[\w.:-]+$", max_length=128)]
TaskId = Annotated[str, StringConstraints(pattern=TASK_ID_PATTERN)]


def _with_host(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or parts.port == 0:
        raise ValueError("has no host to call")
    return url


WebhookUrl = Annotated[
    str, StringConstraints(max_length=2048, pattern=HTTP_URL_PATTERN), AfterValidator(_with_host)
]


def is_short_name(text: str) -> bool:
    return bool(re.fullmatch(SHORT_NAME_PATTERN, text))


def new_id(kind: str) -> str:
    """An id such as `task_6b2eb3c4f1a09d27c3e855b1`, safe across threads and `fork`.

    The leading seconds only narrow the space in which two random parts could meet. Order never
    depends on them.
    """
    return f"{kind}_{int(time.time()):08x}{os.urandom(8).hex()}"


def new_ids(kind: str) -> Iterator[str]:
    """Ids without end, at a fraction of the cost. They are for one thread, and not for keeping."""
    while True:
        prefix = f"{kind}_{int(time.time()):08x}"
        for part in os.urandom(8 * 100).hex(" ", 8).split():
            yield prefix + part
