"""How exact watch times are, with six sandbox phones on the real clock, and what the set-up commands cost.

python -m benchmarks.watch_time [--full]     --full shows each phone 200 videos, and checks a larger capture
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table, time_command, time_process
from tiktok_mobile import Study, load_topic
from tiktok_mobile.topics import ClassifierSettings, open_classifier

FULL = "--full" in sys.argv
PHONES = 6
VIDEOS = 200 if FULL else 50
SKIP_MS = 1000
DESIGN = f"""
runs = 1
n = {VIDEOS}
skip_seconds = {SKIP_MS / 1000}
policies.glance = [{{ topic = true, watch = 0.1 }}]
[[phases]]
""" + "".join(f'roles.r{number} = {{ policy = "glance" }}\n' for number in range(PHONES))
READ_FLOWS = "import sys; from mitmproxy import io; all(io.FlowReader(open(sys.argv[1], 'rb')).stream())"


def row(name: str, errors: list[int]) -> list[object]:
    return [name, len(errors), *(float(it) for it in np.percentile(np.abs(errors), [50, 99, 100]))]


def plain_loop(study: Study) -> list[int]:
    """The same parts in the obvious order: swipe, read the screen, classify, then sleep."""
    classifier = open_classifier(load_topic("fitness"), ClassifierSettings())
    with closing(classifier), study.new_account("plain").browsing() as (viewer, _):
        viewer.open_feed()
        for _ in range(VIDEOS // 2):
            if served := viewer.advance().served:
                classifier.classify([served.item.video])
            time.sleep(SKIP_MS / 1000)
        viewer.park()
    watched = [it for it in study.store.signals("plain") if (it.kind, it.channel) == ("watch", "stats")]
    return [it.duration_ms - SKIP_MS for it in watched[1:]]


def watch_times(folder: Path) -> None:
    """The app times each video itself, and reports that to the platform."""
    folder.mkdir()
    (folder / "tmobile.toml").write_text('[sandbox]\nclock = "real"')
    (design := folder / "timed.toml").write_text(DESIGN)
    with Study.open(folder) as study:
        feeds = study.store.experiment(study.run(design, topic="fitness")).feeds
        shown = [it for feed in feeds for it in feed.shown if it.intended_ms and it.confirmed_ms]
        rows = [
            row(f"{PHONES} phones, as the app reported", [it.confirmed_ms - it.intended_ms for it in shown]),
            row(f"{PHONES} phones, by our clock", [it.actual_ms - it.intended_ms for it in shown]),
            row("Baseline, 1 phone: read, classify, then sleep", plain_loop(study)),
        ]
    print_table("Watch time's error, in ms", ["Loop", "Videos", "Median", "99th percentile", "Worst"], rows)
    late = sum(it.on_topic is None for it in shown if it.item and it.counted)
    print(f"\nLabels that weren't ready in time: {late} of {len(shown)}.")


def commands(folder: Path, captures: Path) -> None:
    recorded = b"".join(path.read_bytes() for path in sorted(captures.glob("e1-01/*.flows")))
    timings = {"doctor, sandbox": time_command("doctor", cwd=folder)}
    for copies in (1, 1000 if FULL else 100):
        (capture := folder / "capture.flows").write_bytes(recorded * copies)
        size = f"{len(recorded) * copies / 1e6:.1f} MB"
        timings[f"profile check, {size}"] = time_command("profile", "check", capture, cwd=folder)
        timings[f"Baseline: mitmproxy only reading {size}"] = time_process(
            [sys.executable, "-c", READ_FLOWS, capture]
        )
    rows = [[name, it.seconds, it.cpu_seconds, it.peak_mb] for name, it in timings.items()]
    print_table("Set-up commands", ["Command", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        watch_times(Path(scratch, "timed"))
        commands(Path(scratch), Path(scratch, "timed", "captures"))
