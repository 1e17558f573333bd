"""Seeded fault trials, each compared with the sandbox platform's own record.

python -m benchmarks.faults [TRIALS] [FIRST_SEED]
"""

import shutil
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import print_table
from tests.fault_trial import INTERRUPTIONS, Trial, run_trial


def attempt(seed: int) -> Trial | None:
    folder = Path(tempfile.mkdtemp(prefix=f"trial-{seed}-"))
    try:
        trial = run_trial(seed, folder)
    except Exception:
        print(f"Seed {seed} failed, and its study is in {folder}.\n{traceback.format_exc()}", flush=True)
        return None
    shutil.rmtree(folder)
    return trial


def main(count: int = 12, first: int = 0) -> None:
    with ProcessPoolExecutor(3) as pool:
        trials = [trial for trial in pool.map(attempt, range(first, first + count)) if trial]
    groups = {name: [it for it in trials if it.interruption == name] for name in INTERRUPTIONS}
    print_table(
        f"{len(trials)} of {count} trials passed",
        ["Interruption", "Passed", "Struck mid-run", "Commands"],
        [
            [name, len(it), sum(t.landed for t in it), sum(t.commands for t in it)]
            for name, it in groups.items()
        ],
    )
    print_table("Recorded", ["Event", "Times"], sum((it.events for it in trials), Counter()).most_common())
    sys.exit(len(trials) < count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
