"""HTTP bodies, to and from the JSON of a payload or result."""

import base64
import contextlib
from email.message import Message
from typing import Any
from urllib.parse import urlencode

import pydantic_core

from taskflow.core import jsonio
from taskflow.core.errors import InvalidInput

# What is left of a result's 1 MiB when the headers are as large as they can be.
_MAX_JSON_BYTES = 700 * 1024


def encode(body: Any, headers: dict[str, str]) -> tuple[bytes, dict[str, str]]:
    """The bytes to send, and the headers with a Content-Type if they had none."""
    headers = {name.lower(): value for name, value in headers.items()}
    if body is None:
        return b"", headers
    if isinstance(body, str):
        return body.encode(), {"content-type": "text/plain; charset=utf-8", **headers}
    is_form = _content_type(headers).get_content_type() == "application/x-www-form-urlencoded"
    if is_form and isinstance(body, dict):
        return urlencode(body, doseq=True).encode(), headers
    return pydantic_core.to_json(body), {"content-type": "application/json", **headers}


def decode(body: bytes, headers: dict[str, str], truncated: bool) -> dict[str, Any]:
    """The most readable form that a result can hold: JSON, else text, else base64."""
    content_type = _content_type(headers)
    if content_type.get_content_subtype().endswith("json") and not truncated:
        with contextlib.suppress(InvalidInput):
            return _storable(jsonio.decode(body))
    with contextlib.suppress(ValueError, LookupError):
        return _storable(_text(body, content_type.get_content_charset("utf-8"), truncated))
    return {"body": base64.b64encode(body).decode(), "body_encoding": "base64"}


def _text(body: bytes, charset: str, truncated: bool) -> str:
    try:
        return body.decode(charset)
    except UnicodeDecodeError as error:
        if truncated and error.end == len(body):  # The cap fell inside a character.
            return body[: error.start].decode(charset)
        raise


def _storable(body: Any) -> dict[str, Any]:
    fields = {"body": body}
    if len(jsonio.encode({"result": fields}, "result")) > _MAX_JSON_BYTES:
        raise InvalidInput("is too large as JSON", "body")
    return fields


def _content_type(headers: dict[str, str]) -> Message:
    message = Message()
    message["content-type"] = headers.get("content-type", "")
    return message
