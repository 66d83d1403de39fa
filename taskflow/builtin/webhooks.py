"""Delivering a JSON document to a webhook."""

from typing import Any

import pydantic_core

from taskflow.builtin import outbound
from taskflow.builtin.signing import signed_headers


def deliver(url: str, message_id: str, document: Any, deadline: float = 30) -> outbound.Reply:
    """Make one signed POST. Raises as `outbound.send` does, and for any answer but a 2xx."""
    body = pydantic_core.to_json(document)
    headers = {"content-type": "application/json", **signed_headers(message_id, body)}
    reply = outbound.send("POST", url, headers, body, deadline, must_deliver_body=True)
    reply.raise_for_status()
    return reply
