"""A measure along a feed: at its start and end, by bucket, and its trend."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, linear_regression

from msgspec import Struct

WINDOW = 125
"""How many videos make a feed's start, and its end. A feed of fewer than twice that is halved."""

MAX_BUCKETS = 40


class Series(Struct, frozen=True):
    overall: float | None
    first: float | None
    last: float | None
    change: float | None
    """Last less first; for a count such as plays, as a fraction of first."""
    trend: float | None
    """The least-squares slope of the buckets, for each 100 videos."""
    buckets: list[float | None]


def bucket_size(longest: int) -> int:
    """Eight buckets for a short feed, the papers' 125 videos for a long one, and never too many to plot."""
    return max(min(WINDOW, longest // 8), -(-longest // MAX_BUCKETS), 5)


def ends(length: int) -> tuple[slice, slice]:
    window = min(WINDOW, length // 2)
    return slice(0, window), slice(length - window, length)


def along(
    measure: Callable[[slice], float | None], length: int, bucket: int, relative: bool = False
) -> Series:
    """Apply `measure` to stretches of a feed. A last bucket that is under half full is left out."""
    first, last = map(measure, ends(length))
    change = difference(last, first)
    if relative and change is not None:
        change = change / first if first else None
    starts = range(0, length - (bucket - 1) // 2, bucket)
    buckets = [measure(slice(start, min(start + bucket, length))) for start in starts]
    trend = slope([start / 100 for start in starts], buckets)
    return Series(measure(slice(0, length)), first, last, change, trend, buckets)


def slope(xs: Iterable[float], ys: Sequence[float | None]) -> float | None:
    points = [(x, y) for x, y in zip(xs, ys, strict=True) if y is not None]
    return (
        linear_regression([x for x, _ in points], [y for _, y in points]).slope if len(points) > 1 else None
    )


def mean(numbers: Iterable[float | None]) -> float | None:
    """Of those that are known."""
    known = [number for number in numbers if number is not None]
    return fmean(known) if known else None


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def difference(a: float | None, b: float | None) -> float | None:
    return None if a is None or b is None else a - b
