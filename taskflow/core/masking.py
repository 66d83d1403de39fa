"""Hiding credentials wherever a task is shown. Handlers get the real values."""

import re
from typing import Any

MASK = "********"

_SECRET_HEADER = re.compile(
    r"auth|cookie|token|secret|passw|credential|session|signature|key", re.I
)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s]*@")


def mask_url(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\g<1>{MASK}@", text)


def mask_credentials(value: Any, in_headers: bool = False) -> Any:
    """A copy of a JSON value without secret `headers`, at any depth, or passwords in URLs."""
    if isinstance(value, dict):
        return {
            key: MASK
            if in_headers and _SECRET_HEADER.search(key)
            else mask_credentials(item, key.lower() == "headers")
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_credentials(item, in_headers) for item in value]
    return mask_url(value) if isinstance(value, str) and "@" in value else value


def restore_credentials(edited: Any, original: Any) -> Any:
    """Put back the secrets that an edit of a masked payload left untouched."""
    if isinstance(edited, dict) and isinstance(original, dict):
        return {
            key: restore_credentials(item, original[key]) if key in original else item
            for key, item in edited.items()
        }
    if isinstance(edited, list) and isinstance(original, list) and len(edited) == len(original):
        return list(map(restore_credentials, edited, original))
    untouched = edited == MASK or (isinstance(original, str) and edited == mask_url(original))
    return original if untouched else edited
