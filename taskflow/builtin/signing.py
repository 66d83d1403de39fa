"""Signing a delivery in the Standard Webhooks format, which receivers have libraries for."""

import base64
import hmac
import time

from taskflow.builtin.settings import BuiltinSettings


def signed_headers(message_id: str, body: bytes) -> dict[str, str]:
    """Headers for one attempt. Retries keep `message_id`, so that a receiver can drop repeats.

    There is a signature only if `TASKFLOW_WEBHOOK_SECRET` is set.
    """
    timestamp = str(int(time.time()))
    headers = {"webhook-id": message_id, "webhook-timestamp": timestamp}
    if key := BuiltinSettings.load().webhook_secret:
        signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return headers
