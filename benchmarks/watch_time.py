"""How exact watch times are, with six sandbox phones on the real clock.

python -m benchmarks.watch_time [--full]     --full shows each phone 200 videos
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table
from tiktok_mobile import ClassifierSettings, Study, load_topic, open_classifier

PHONES = 6
VIDEOS = 200 if "--full" in sys.argv else 50
SKIP_MS = 1000
DESIGN = f"""
runs = 1
n = {VIDEOS}
skip_seconds = {SKIP_MS / 1000}
policies.glance = [{{ topic = true, watch = 0.1 }}]
[[phases]]
""" + "".join(f'roles.r{number} = {{ policy = "glance" }}\n' for number in range(PHONES))


def print_errors(loops: dict[str, list[int]]) -> None:
    rows = (
        [name, len(errors), *np.percentile(np.abs(errors), [50, 99, 100])] for name, errors in loops.items()
    )
    print_table("Watch time's error, in ms", ["Loop", "Videos", "Median", "99th percentile", "Worst"], rows)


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
        print_errors(
            {
                f"{PHONES} phones, as the app reported": [it.confirmed_ms - it.intended_ms for it in shown],
                f"{PHONES} phones, by our clock": [it.actual_ms - it.intended_ms for it in shown],
                "Baseline, 1 phone: read, classify, then sleep": plain_loop(study),
            }
        )
    late = sum(it.on_topic is None for it in shown if it.item and it.counted)
    print(f"\nLabels that weren't ready in time: {late} of {len(shown)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        watch_times(Path(scratch, "timed"))
