"""Python's times as the library takes them."""

from __future__ import annotations

import numbers
from datetime import datetime, timedelta, timezone
from decimal import Decimal

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def nanoseconds(time: object) -> int:
    """Since 1970 for a datetime, which without a zone is local."""
    if isinstance(time, datetime):
        since = time - _EPOCH if time.tzinfo else time.astimezone() - _EPOCH
        return since // timedelta(microseconds=1) * 1000 + int(getattr(time, "nanosecond", 0))
    if not isinstance(time, numbers.Integral) or not -(2**63) < int(time) < 2**63:
        raise TypeError(f"a time is a datetime or whole nanoseconds in 64 bits, not {time!r}")
    return int(time)


def spell(bound: object) -> str:
    """A datetime as RFC 3339, and a number or a timedelta as seconds."""
    if isinstance(bound, datetime):
        return (bound if bound.tzinfo else bound.astimezone()).isoformat()
    seconds = bound.total_seconds() if isinstance(bound, timedelta) else bound
    if isinstance(seconds, (numbers.Real, Decimal)):
        return f"{Decimal(str(seconds)):f}s"
    if bound is None or isinstance(bound, str):
        return bound or ""
    raise TypeError(f"a time is seconds, a timedelta or a datetime, not {type(bound).__name__}")
