"""The store counts time in whole microseconds since 1970."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# Lua's numbers are exact up to here, in the year 2255.
_LATEST = 2**53 - 1


def to_micros(moment: datetime) -> int:
    return min((moment - _EPOCH) // _MICROSECOND, _LATEST)


def from_micros(micros: int | bytes | str) -> datetime:
    return _EPOCH + int(micros) * _MICROSECOND
