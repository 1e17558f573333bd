"""The app writes a moment as seconds, as milliseconds or as a date, in a number or a string."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from tiktok_mobile.traffic.body import Editor, Scalar, number

SECONDS = range(10**9, 10**10)
MILLISECONDS = range(10**12, 10**13)
DATE = "%Y-%m-%d %H:%M:%S"


def to_ms(value: Any) -> int | None:
    whole = number(value) or 0
    return whole if whole in MILLISECONDS else whole * 1000 if whole in SECONDS else None


def moved(move: Callable[[int], int], zone_ms: int = 0) -> Editor:
    """An editor that moves a moment and keeps its form. Dates are in local time, `zone_ms` ahead of UTC."""

    def edit(value: Scalar) -> Scalar:
        if (at_ms := to_ms(value)) is not None:
            return move(at_ms) if number(value) in MILLISECONDS else move(at_ms) // 1000
        if (local_ms := date_ms(value)) is None:
            return value
        return datetime.fromtimestamp((move(local_ms - zone_ms) + zone_ms) // 1000, UTC).strftime(DATE)

    return edit


def date_ms(value: Any) -> int | None:
    """A date read as if it were UTC."""
    if isinstance(value, str) and len(value) == len("2026-01-01 00:00:00"):
        with suppress(ValueError):
            return int(datetime.fromisoformat(value).replace(tzinfo=UTC).timestamp()) * 1000
    return None
