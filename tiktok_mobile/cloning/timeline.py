"""Maps a recording's moments onto its replay."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise


class Timeline:
    """Order is kept. No moment falls before the replay starts, or after the request that reports it is due."""

    def __init__(
        self, recorded_ms: Sequence[int], start_ms: int, interval_ms: int, recorded_pace: bool
    ) -> None:
        self._recorded = list(accumulate(recorded_ms, max))  # a device's clock can step back
        gaps = (
            max(later - earlier if recorded_pace else 0, interval_ms)
            for earlier, later in pairwise(self._recorded)
        )
        self.due_ms = list(accumulate(gaps, initial=start_ms))
        """When each request may be sent."""

    def move(self, position: int, at_ms: int) -> int:
        """The new time of a moment that request `position` reports."""
        before = bisect_right(self._recorded, at_ms, hi=position + 1) - 1
        if before < 0:
            return self.due_ms[0]
        if before == position:
            return self.due_ms[position]
        span = self._recorded[before + 1] - self._recorded[before]
        return (
            self.due_ms[before]
            + (at_ms - self._recorded[before]) * (self.due_ms[before + 1] - self.due_ms[before]) // span
        )
