"""Timing and printing that every benchmark shares."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float = 0.0
    stdout: str = ""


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
    before = psutil.Process().cpu_times()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        child = subprocess.Popen([str(part) for part in argv], cwd=cwd, stdout=out, stderr=err)
        root = psutil.Process(child.pid)
        while child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.25)
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [root, *root.children(recursive=True)]))
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if child.returncode:
            raise SystemExit(f"{argv} failed:\n{err.read()[-2000:]}")
        after = psutil.Process().cpu_times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Timing(seconds, cpu, peak / 1e6, out.read())


def time_command(*args: object, cwd: Path | None = None) -> Timing:
    """One run of `tmobile ARGS`."""
    return time_process([sys.executable, "-m", "tiktok_mobile", *args], cwd)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, ready for the manual."""
    print(f"\n### {title}\n\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
