"""What Redis holds in place of a large value: `@NAME SIZE`, and a line on the secrets in it.

No JSON begins with `@`, and every value is encoded by Taskflow, so no caller can write one. A name
is always looked up within the reader's own tenant.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from taskflow.core.masking import Mask

# The id of the store that made it, and its own.
NAME = re.compile(r"[0-9a-f]{16}/[0-9a-f]{32}")

MARK = b"@"

_REFERENCE = re.compile(rf"@({NAME.pattern}) (\d+)\n(.*)".encode(), re.DOTALL)
_MOST_SECRET_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Reference:
    name: str
    size: int
    # JSON: the `redact` paths that were known, and the secrets that they and the rules found.
    findings: bytes = b""

    @staticmethod
    def read(stored: bytes | None) -> "Reference | None":
        """None for a value that is in Redis itself."""
        found = stored and stored[0] == 64 and _REFERENCE.match(stored)
        return Reference(found[1].decode(), int(found[2]), found[3]) if found else None

    @property
    def stored(self) -> bytes:
        return f"@{self.name} {self.size}\n".encode() + self.findings

    def secrets(self, root: str, redact: Sequence[str]) -> list[str] | None:
        """None if only the value itself could tell: it has too many, or `redact` has grown."""
        if not self.findings:
            return None
        searched, secrets = json.loads(self.findings)
        # A handler adds such paths as it returns, and they say nothing of its payload.
        paths = {path for path in redact if root == "result" or path.split(".")[0] != "result"}
        return list(secrets) if paths.issubset(searched) else None


def findings_in(data: bytes, root: str, redact: Sequence[str]) -> bytes:
    """Lets a task's other fields be masked without reading this value again."""
    mask = Mask(redact=redact, result=data) if root == "result" else Mask(data, redact)
    text = json.dumps([list(redact), sorted(mask.secrets)]).encode()
    return text if len(text) <= _MOST_SECRET_BYTES else b""


def size_of(stored: bytes | None) -> int | None:
    """Of the value that a reference stands for. None for any other."""
    reference = Reference.read(stored)
    return reference.size if reference else None
