"""The website's client in headless Chromium: how exact its watch times are, its memory, and its cost.

python -m benchmarks.web [--full]     --full adds scenario S10 at its default size
"""

import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import print_table, time_command
from benchmarks.watch_time import print_errors
from tiktok_mobile import Study

WATCH_MS = 500
TIMED_VIDEOS = 60
BROWSERS = 4
CHECKPOINTS = (100, 250, 500, 750, 1000)


def watch_times(folder: Path) -> None:
    """On the real clock. The page times each video itself, from key to key, and reports that to the platform."""
    folder.mkdir()
    (folder / "tmobile.toml").write_text('[sandbox]\nclock = "real"')
    roles = "".join(f"roles.r{number} = {{}}\n" for number in range(BROWSERS))
    (design := folder / "timed.toml").write_text(
        f'client = "web"\nruns = 1\nn = {TIMED_VIDEOS}\nskip_seconds = {WATCH_MS / 1000}\n[[phases]]\n{roles}'
    )
    with Study.open(folder) as study:
        feeds = study.store.experiment(study.run(design, topic="fitness")).feeds
        shown = [it for feed in feeds for it in feed.shown if it.confirmed_ms]
        account = study.new_account("baseline", client="web")
        with account.browsing() as (viewer, _):
            viewer.open_feed()
            for _ in range(TIMED_VIDEOS // 2):
                viewer.advance()
                time.sleep(WATCH_MS / 1000)
            viewer.park()
        watched = [it.duration_ms for it in study.store.signals("baseline") if it.kind == "watch"][2:]
    print_errors(
        {
            f"The runner, {BROWSERS} browsers": [it.confirmed_ms - it.intended_ms for it in shown],
            "Baseline: read the card, then sleep; 1 browser": [it - WATCH_MS for it in watched],
        }
    )


def usage() -> tuple[Counter[str], float]:
    """Megabytes that only each part holds, and the CPU seconds of all."""
    memory, cpu, own = Counter[str](), 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            part = (
                "Playwright" if "run-driver" in line else "Sandbox" if "sandbox.host" in line else "Chromium"
            )
            memory["tmobile" if process == own else part] += process.memory_full_info().uss / 1e6
            cpu += sum(process.cpu_times()[:4])
    return memory, cpu


def long_visit(folder: Path) -> None:
    rows, parts = [], ("tmobile", "Playwright", "Chromium")
    with Study.open(folder) as study, study.new_account("long", client="web").browsing() as (viewer, inbox):
        sighting, done = viewer.open_feed(), 0
        for count in CHECKPOINTS:
            start, before = time.perf_counter(), usage()[1]
            for _ in range(count - done):
                inbox.record(sighting, "other")
                inbox.reconcile("other")
                inbox.clock.sleep_until(sighting.since_ms + WATCH_MS)
                sighting = viewer.advance()
            seconds, (memory, cpu) = time.perf_counter() - start, usage()
            costs = [1000 * it / (count - done) for it in (seconds, cpu - before)]
            rows.append([count, *(memory[part] for part in parts), *costs])
            done = count
    print_table("One visit", ["Videos", *(f"{it} MB" for it in parts), "ms a video", "CPU ms a video"], rows)


def scenario(folder: Path) -> None:
    rows = []
    for client in ("web", "app"):
        took = time_command(
            *f"experiment factors --scenario S10 --client {client} --study".split(), folder / client
        )
        rows.append([client, took.seconds, took.peak_mb])
    print_table("S10 at its default size: 12,000 videos", ["Client", "Seconds", "Peak MB"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        watch_times(Path(folder, "timed"))
        long_visit(Path(folder, "long"))
        if "--full" in sys.argv:
            scenario(Path(folder))


if __name__ == "__main__":
    main()
