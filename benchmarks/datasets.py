"""Import beside a bare `json.loads`, the feed measures beside a loop over pairs, and export.

python -m benchmarks.datasets [--full] [--sample FOLDER]

It makes feeds in KInIT's layout at 40 kB an item: 8,000 items (0.3 GB), or 44,500 (1.8 GB) with --full.
The items are invented, unless --sample names a folder in that layout whose items are to be padded.
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import print_table, time_call, time_command, time_process
from tiktok_mobile.analysis.metrics.history import History
from tiktok_mobile.analysis.metrics.semantic import TagSpace, mean_cosine
from tiktok_mobile.analysis.metrics.summary import compare
from tiktok_mobile.analysis.metrics.tags import KINIT_PERSONA
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.traffic.web import parse_item

ITEM_BYTES = 40_000
BARE = "import json, pathlib, sys\nfor f in pathlib.Path(sys.argv[1]).rglob('*.json'): json.loads(f.read_bytes())"


def invented(seed: int) -> Iterator[dict[str, Any]]:
    """Items with long-tailed tags and, like KInIT's, garbled emoji."""
    draw = random.Random(seed)
    emoji = "\U0001f602".encode().decode("mac_roman")
    while True:
        ranks = [int(2e5 ** draw.random()) + 20 for _ in range(draw.randint(0, 14))]
        tags = ["".join(random.Random(rank).choices("aeioubcdfgklmnprst", k=4 + rank % 11)) for rank in ranks]
        key = draw.randrange(7 * 10**18, 8 * 10**18)
        yield {
            "id": str(key),
            "desc": f"Clip {key} {emoji} " + " ".join(f"#{tag}" for tag in tags),
            "author": {
                "id": str(key % 50_000),
                "uniqueId": f"u{key % 50_000}",
                "signature": f"{emoji} {key % 9999}",
            },
            "music": {"id": str(key % 70_000)},
            "video": {"duration": key % 90},
            "stats": {"playCount": key % 10**7, "diggCount": key % 10**5, "shareCount": 9, "commentCount": 9},
            "textExtra": [{"type": 1, "hashtagName": tag} for tag in tags],
        }


def sampled(folder: Path) -> Iterator[dict[str, Any]]:
    files = sorted(folder.rglob("responses/*.json"))
    return itertools.cycle(item for path in files for item in json.loads(path.read_bytes())["itemList"])


def write_feeds(root: Path, items: Iterator[dict[str, Any]], accounts: int) -> None:
    """Each account gets 4 runs of 22 responses of 12 items, padded with media addresses as the site nests them."""
    address = {
        "DataSize": 372966,
        "Height": 1024,
        "Width": 576,
        "UrlList": ["https://v16.example/" + "a1/" * 130] * 3,
    }
    rendition = {"Bitrate": 295887, "CodecType": "h264", "GearName": "normal_540_0", "PlayAddr": address}
    padding = json.dumps([rendition] * (ITEM_BYTES // 1640), indent=4)
    for account, run, page in itertools.product(range(accounts), range(1, 5), range(22)):
        scenario, role = account // 2, ("control", "experiment")[account % 2]
        folder = root / str(scenario) / f"{scenario}-{role}" / str(run) / "responses"
        folder.mkdir(parents=True, exist_ok=True)
        entries = [item | {"bitrateInfo": "PADDING"} for item in itertools.islice(items, 12)]
        body = {"extra": {"now": 1738000000000 + run * 86400000 + page * 60000}, "itemList": entries}
        text = json.dumps(body).replace('"PADDING"', padding)
        (folder / f"{account}_2025020{run}-10{page:02}00.json").write_text(text)


def bench_study(folder: Path, items: Iterator[dict[str, Any]], accounts: int) -> None:
    feeds, study = folder / "feeds", folder / "study"
    write_feeds(feeds, items, accounts)
    size = sum(path.stat().st_size for path in feeds.rglob("*.json"))
    bare = time_process([sys.executable, "-c", BARE, feeds])
    timings = {"Bare `json.loads`": bare, "`tmobile import`": time_command("import", feeds, "--study", study)}
    timings["`import_data`"] = time_call(lambda: import_data(feeds, folder / "from-python"))
    commands = [["check"], ["compare", "0-control", "0-experiment"], ["report"]]
    commands += [
        ["export", "--format", kind, "--out", folder / "out"] for kind in ("jsonl", "csv", "parquet")
    ]
    for command in [*commands, ["export", "--bundle", "--out", folder / "bundle.zip"]]:
        name = " ".join(map(str, command[:3])).removesuffix(" --out")
        timings[f"`tmobile {name}`"] = time_command(*command, "--study", study)
    timings["`tmobile import` of the bundle"] = time_command(
        "import", folder / "bundle.zip", "--study", folder / "new"
    )
    print_table(
        f"{accounts * 4 * 22 * 12:,} items of {accounts} accounts, {size / 1e9:.2f} GB",
        ["Step", "Seconds", "CPU seconds", "CPU against the bare parse", "Peak MB"],
        (
            [name, it.seconds, it.cpu_seconds, it.cpu_seconds / bare.cpu_seconds, it.peak_mb or ""]
            for name, it in timings.items()
        ),
    )


def bench_measures(sizes: list[int]) -> None:
    rows = []
    for size in sizes:
        a, b = (
            [parse_item(json.dumps(it).encode()) for it in itertools.islice(invented(s), size)]
            for s in (1, 2)
        )
        whole = time_call(lambda a=a, b=b: compare(History.of(a), History.of(b), persona=KINIT_PERSONA))
        rows.append([f"Every measure, two feeds of {size:,}", whole.seconds, whole.cpu_seconds])
        if size == 1000:
            tags = History.of(a).tags
            vectors = TagSpace(tags).vectors(tags)
            tagged = vectors[vectors.any(1)]
            loop = time_call(lambda v=tagged: np.mean([x @ y for x, y in itertools.combinations(v, 2)]))
            summed = time_call(lambda v=vectors: mean_cosine(v), repeat=3)
            rows.append(["Semantic similarity of 1,000, pair by pair", loop.seconds, loop.cpu_seconds])
            rows.append(
                ["Semantic similarity of 1,000, from the vectors' sum", summed.seconds, summed.cpu_seconds]
            )
    print_table("Measures", ["Step", "Seconds", "CPU seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--sample", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench_study(
            Path(folder),
            sampled(options.sample) if options.sample else invented(0),
            42 if options.full else 8,
        )
    bench_measures([150, 1000, 10_000, 100_000])


if __name__ == "__main__":
    main()
