"""A whole relapse experiment, and the commands that work on its study.

python -m benchmarks.experiment [--full]     --full adds one run at two sizes, and 16 phones at once
"""

import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.harness import print_table, time_call, time_command, time_process
from tiktok_mobile import Clone, Study, load_design
from tiktok_mobile.store.captures import capture_files

# What a researcher would write without us: mitmproxy's reader, and protobuf's own conversion of each feed.
BASELINE_DECODE = """
import json, sys
from google.protobuf.json_format import MessageToDict
from mitmproxy import io
from tiktok_mobile.profile import load_profile
from tiktok_mobile.traffic.codec import Codec
message = Codec(load_profile()).feed_response
for flow in io.FlowReader(open(sys.argv[1], "rb")).stream():
    if "/feed/" in flow.request.path:
        for post in MessageToDict(message.FromString(flow.response.content))["awemeList"]:
            print(json.dumps(post))
"""
BASELINE_REDACT = """
import sys
from mitmproxy import io
out = io.FlowWriter(open(sys.argv[2], "wb"))
for flow in io.FlowReader(open(sys.argv[1], "rb")).stream():
    flow.request.headers.pop("cookie", None)
    out.add(flow)
"""
RELAPSE = ("experiment", "relapse", "--topic", "fitness")


def whole_runs(folder: Path, full: bool) -> None:
    (folder / "sixteen.toml").write_text(
        "runs = 1\n[[phases]]\n" + "".join(f"roles.r{n} = {{}}\n" for n in range(16))
    )
    cases = [("The default", 12_400, RELAPSE)]
    if full:
        cases.append(("`--runs 1`", 2_800, (*RELAPSE, "--runs", 1)))
        cases.append(("Ten times that: `--runs 1 --n 2000`", 28_000, (*RELAPSE, "--runs", 1, "--n", 2000)))
        cases.append(("16 phones at once", 3_200, ("experiment", "run", "sixteen.toml")))
    rows = []
    for number, (name, videos, arguments) in enumerate(cases):
        took = time_command(*arguments, "--study", f"run-{number}", cwd=folder)
        rows.append(
            [name, f"{videos:,}", took.seconds, took.cpu_seconds, took.peak_mb, 1000 * took.seconds / videos]
        )
        if number == 0:
            print(took.stdout)
    print_table("Experiments", ["Run", "Videos", "Seconds", "CPU seconds", "Peak MB", "ms a video"], rows)


def where_time_goes(folder: Path) -> None:
    with Study.open(folder / "api") as study:
        took = time_call(lambda: study.run(load_design("relapse"), topic="fitness"))
        children = {it.cmdline()[-1]: sum(it.cpu_times()[:2]) for it in psutil.Process().children()}
    rows = [
        ["this one: runner, uiautomator2, cloning, classifier, store", took.cpu_seconds],
        *children.items(),
    ]
    print_table(f"`study.run`, the default: {took.seconds:.0f} s", ["Process", "CPU seconds"], rows)


def captures(folder: Path) -> None:
    with Study.open(folder / "run-0") as study:
        recording = b"".join(
            it.read_bytes() for it in capture_files(study.folder, study.account("baseline").name)
        )
    rows = []
    for copies in (1, 10, 100):
        (path := folder / f"{copies}.flows").write_bytes(recording * copies)
        timings = [
            time_command("decode", path),
            time_process([sys.executable, "-c", BASELINE_DECODE, path]),
            time_command("redact", path),
            time_process([sys.executable, "-c", BASELINE_REDACT, path, folder / "copy"]),
        ]
        rows.append([f"{200 * copies:,}", path.stat().st_size / 1e6, *(it.seconds for it in timings)])
    print_table("Captures, in seconds", ["Videos", "MB", "decode", "Baseline", "redact", "Baseline"], rows)


def signed_requests(folder: Path) -> None:
    rows = []
    for n in (200, 2000):
        (design := folder / "donor.toml").write_text(f"runs = 1\nn = {n}\n[[phases]]\nroles.donor = {{}}")
        where = ("--study", folder / f"donor-{n}")
        scrolled = time_command("experiment", "run", design, *where)
        added = time_command("account", "add", "copy", *where)
        cloned = time_command("clone", "donor", "copy", *where)
        fetched = time_command("fetch-feed", "--account", "donor", "--n", n, *where)
        with Study.open(where[1]) as study:
            copy = study.new_account("api")
            replayed = time_call(lambda study=study, copy=copy: Clone(study.account("donor")).replay(copy))
            called = time_call(lambda copy=copy, n=n: copy.fetch_feed(n))
        rows.append([f"{n:,}", *(it.seconds for it in (scrolled, added, cloned, replayed, fetched, called))])
    header = [
        "Videos",
        "Scrolling them (baseline)",
        "account add",
        "clone",
        "`replay`",
        "fetch-feed",
        "`fetch_feed`",
    ]
    print_table("Signed requests on the virtual clock, in seconds", header, rows)


def start_up(folder: Path) -> None:
    commands = [
        ("--help",),
        ("--version",),
        ("experiment", "list"),
        ("account", "list", "--study", "run-0"),
        ("undo", "--study", "run-0"),
    ]
    rows = [
        [" ".join(it[:2]), min(time_command(*it, cwd=folder).seconds for _ in range(5))] for it in commands
    ]
    bare = min(time_process([sys.executable, "-c", "import typer"]).seconds for _ in range(5))
    print_table("Start-up, best of five", ["Command", "Seconds"], [*rows, ["Baseline: import typer", bare]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        whole_runs(Path(scratch), "--full" in sys.argv)
        for measure in (where_time_goes, captures, signed_requests, start_up):
            measure(Path(scratch))
