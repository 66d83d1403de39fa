"""An attempt's large payload, which is read before its handler starts."""

from typing import TYPE_CHECKING

from taskflow.store.blobs import values
from taskflow.store.blobs.references import MARK
from taskflow.store.execution.claims import Claim

if TYPE_CHECKING:
    from taskflow.sdk.handler.context import RunningTask


def has_reference(claim: Claim) -> bool:
    return claim.payload[:1] == MARK


def fetch_payload(task: "RunningTask", claim: Claim) -> None:
    """Nothing has been done yet, so in an outage the task goes back to wait without a slot."""
    claim.payload = task.store.run(values.resolve(claim.payload))
    claim._mask = None
    # A batch's mask is made of its elements', and an earlier one's fault may have asked for it.
    getattr(task, "__dict__", {}).pop("mask", None)
