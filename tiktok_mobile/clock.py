"""Time, injected. A device's clock is the system's, except in the sandbox, where it is virtual."""

import threading
import time
from collections.abc import Iterator
from typing import Protocol


class Clock(Protocol):
    def now_ms(self) -> int: ...

    def sleep_until(self, at_ms: int, stop: threading.Event | None = None) -> None:
        """Returns early once `stop` is set."""

    def patience(self, at_ms: int) -> float | None:
        """How many real seconds a caller may block before this clock passes `at_ms`. None is no limit."""

    def pause(self, duration_ms: int, stop: threading.Event | None = None) -> None:
        self.sleep_until(self.now_ms() + duration_ms, stop)


class SystemClock(Clock):
    def now_ms(self) -> int:
        return time.time_ns() // 1_000_000

    def sleep_until(self, at_ms: int, stop: threading.Event | None = None) -> None:
        stop = stop or threading.Event()
        # In short steps: a wait doesn't count the time that the machine spends suspended.
        while (left := self.patience(at_ms)) > 0 and not stop.wait(min(left, 30)):
            pass

    def patience(self, at_ms: int) -> float:
        return max(at_ms / 1000 - time.time(), 0.0)


def polls(seconds: float) -> Iterator[None]:
    """Yields at once, then ever less often, until that much real time has passed."""
    start = time.monotonic()
    yield
    while (waited := time.monotonic() - start) < seconds:
        time.sleep(min(0.02 + waited / 10, 1))
        yield


class Stopped(Exception):
    """Work was asked to stop, and did at a point from which it can resume."""


def check(stop: threading.Event | None) -> None:
    if stop and stop.is_set():
        raise Stopped
