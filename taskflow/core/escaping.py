"""Keeping text from tasks from steering the terminal."""

import re

# Controls other than tab and newline, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Show unsafe characters as `\\u001b`, a spelling that also keeps JSON valid and exact."""
    return _UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text)


def one_line(text: str) -> str:
    return inert(re.sub(r"[\t\r\n]+", " ", text))
