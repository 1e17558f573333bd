"""Virtual time. Each device has its own, in a file that all the study's processes map."""

import mmap
import struct
import threading
from pathlib import Path

from tiktok_mobile.clock import Clock, SystemClock

_TIME = struct.Struct("q")


class VirtualClock(Clock):
    """Sleeping moves it on, and nothing else does. It starts at the real time, and lasts between commands."""

    def __init__(self, path: Path) -> None:
        with path.open("ab") as file:
            if not file.tell():
                file.write(_TIME.pack(SystemClock().now_ms()))
        with path.open("r+b") as file:
            self._time = memoryview(mmap.mmap(file.fileno(), _TIME.size)).cast("q")

    def now_ms(self) -> int:
        return self._time[0]

    def sleep_until(self, at_ms: int, stop: threading.Event | None = None) -> None:
        if not (stop and stop.is_set()):
            self._time[0] = max(at_ms, self._time[0])

    def patience(self, at_ms: int) -> None:
        return None


def open_clock(folder: Path, device: str, virtual: bool) -> Clock:
    if not virtual:
        return SystemClock()
    (folder / "clocks").mkdir(parents=True, exist_ok=True)
    return VirtualClock(folder / "clocks" / device)
