"""Turns what a script or the server refuses into Taskflow's exceptions."""

import json
import re

from redis import exceptions

from taskflow.core import errors

# A script refuses with `REFUSED ["code", "message", location...]`.
_REFUSAL = re.compile(r"REFUSED (\[.*\])")


class LeaseLost(errors.TaskflowError):
    """The store has taken this worker for dead, and has given its tasks to others."""


_BY_CODE: dict[str, type[errors.TaskflowError]] = {
    "format": errors.ConfigError,
    "invalid": errors.InvalidInput,
    "lease_lost": LeaseLost,
    "not_found": errors.NotFound,
    "revoked": errors.AttemptRevoked,
    "unavailable": errors.StoreUnavailable,
    "version": errors.VersionMismatch,
    "wrong_state": errors.WrongState,
}

_PASSING_FAULTS = ("BUSY", "MISCONF", "NOREPLICAS", "UNBLOCKED")


def is_outage(error: BaseException) -> bool:
    """Whether the same call might succeed on a new connection, or a little later."""
    return str(error).startswith(_PASSING_FAULTS) or isinstance(
        error,
        OSError
        | exceptions.ConnectionError
        | exceptions.TimeoutError
        | exceptions.InvalidResponse
        | exceptions.ReadOnlyError
        | exceptions.ClusterDownError,
    )


def translate(error: Exception, where: str) -> errors.TaskflowError:
    if refusal := _REFUSAL.search(str(error)):
        code, *details = json.loads(refusal[1])
        return _BY_CODE[code](*details)
    if isinstance(error, exceptions.OutOfMemoryError):
        return errors.StoreFull(
            f"Redis at {where} is full; it takes new tasks once some are pruned"
        )
    if is_outage(error):
        return errors.StoreUnavailable(
            f"Redis at {where} is unavailable: {str(error) or 'no answer'}"
        )
    return errors.TaskflowError(f"Redis at {where} refused a command: {error}")
