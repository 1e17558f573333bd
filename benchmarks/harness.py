"""Timing and printing that every benchmark shares."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

# Frida asks the default adb server for its devices. A port of ours that nothing listens on keeps it from that one.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
os.environ["ANDROID_ADB_SERVER_PORT"] = str(_closed.getsockname()[1])


class Failed(Exception):
    """A program that was to be timed ended with an error."""


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float = 0.0
    stdout: str = ""
    cpu_by_process: dict[str, float] = field(default_factory=dict)
    """By command line, as last sampled."""


def time_call(call: Callable[[], object], repeat: int = 1) -> Timing:
    """The best of `repeat` calls in this process."""
    timings = []
    for _ in range(repeat):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu))
    return min(timings, key=lambda timing: timing.seconds)


def time_process(argv: Sequence[object], cwd: Path | None = None) -> Timing:
    """One run of a program. Memory is the sampled peak of the summed resident sets of its process tree."""
    timing, ended = Timing(0, 0), threading.Event()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, cpu = time.perf_counter(), _cpu_of_children()
        with subprocess.Popen([str(part) for part in argv], cwd=cwd, stdout=out, stderr=err) as child:
            sampler = threading.Thread(target=_sample, args=(child.pid, timing, ended), daemon=True)
            sampler.start()
            child.wait()
        timing.seconds, timing.cpu_seconds = time.perf_counter() - start, _cpu_of_children() - cpu
        ended.set()
        sampler.join()
        out.seek(0)
        err.seek(0)
        timing.stdout = out.read()
        if child.returncode:
            raise Failed(f"{' '.join(child.args)} failed:\n{timing.stdout[-1000:]}{err.read()[-2000:]}")
    return timing


def time_command(*args: object, cwd: Path | None = None) -> Timing:
    """One run of `tmobile ARGS`."""
    return time_process([sys.executable, "-m", "tiktok_mobile", *args], cwd)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _sample(pid: int, timing: Timing, ended: threading.Event) -> None:
    """Often at first, to catch a short command's peak, and then seldom, to leave a long one its cores."""
    start = time.perf_counter()
    while not ended.wait(min(0.01 + (time.perf_counter() - start) / 20, 0.25)):
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            # Until it has loaded its own program, a child shows its parent's command line and memory.
            tree = [root, *(it for it in root.children(recursive=True) if it.cmdline() != root.cmdline())]
            timing.peak_mb = max(timing.peak_mb, sum(each.memory_info().rss for each in tree) / 1e6)
            timing.cpu_by_process |= {" ".join(each.cmdline()): sum(each.cpu_times()[:2]) for each in tree}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], about: str = "") -> None:
    """A Markdown table, ready for the manual."""
    print(f"\n### {title}\n" + (f"\n{about}\n" if about else ""))
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


def cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
