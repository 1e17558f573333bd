"""The default relapse experiment with where its time goes, and 16 phones at once: `python -m benchmarks.experiment`."""

import tempfile
from pathlib import Path

from benchmarks.harness import print_table, time_command

SIXTEEN = "runs = 1\n[[phases]]\n" + "".join(f"roles.r{number} = {{}}\n" for number in range(16))
PARTS = {
    "experiment relapse": "The command: runner, uiautomator2, cloning, classifier and store",
    "capture.": "mitmproxy",
    "sandbox.host": "The sandbox's phones and platform",
    "sandbox.signer": "The signer",
}
"""By what a process's command line holds."""


def main(folder: Path) -> None:
    (folder / "sixteen.toml").write_text(SIXTEEN)
    default = time_command("experiment", "relapse", "--topic", "fitness", cwd=folder)
    sixteen = time_command("experiment", "run", "sixteen.toml", "--study", "sixteen", cwd=folder)
    runs = [
        ("`tmobile experiment relapse --topic fitness`", 12_400, default),
        ("16 phones at once, with no classifier or clone", 3_200, sixteen),
    ]
    print_table(
        "Whole experiments",
        ["Run", "Videos", "Seconds", "CPU seconds", "Peak MB", "ms a video"],
        (
            [name, f"{videos:,}", took.seconds, took.cpu_seconds, took.peak_mb, 1000 * took.seconds / videos]
            for name, videos, took in runs
        ),
    )
    print_table(
        "Where the default's time goes",
        ["Process", "CPU seconds"],
        (
            [part, sum(seconds for line, seconds in default.cpu_by_process.items() if word in line)]
            for word, part in PARTS.items()
        ),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
