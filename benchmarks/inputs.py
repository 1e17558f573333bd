"""Writes each table's inputs into the current folder. All of them are invented or come from the sandbox."""

import csv
import ctypes.util
import itertools
import json
import random
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.cases import Scene
from benchmarks.harness import time_command
from scripts import build_wire_fixtures as build

ONE_ACCOUNT = """
runs = 1
policies.like = [{ random = 0.04, watch = 1.0, then = ["like"] }]
[[phases]]
roles.donor = { policy = "like" }
"""
RECORDED = 200
VISITS, PAGE, ITEMS_OF_AN_ACCOUNT = 4, 10, 1000
DEX_CACHE = Path(tempfile.gettempdir(), "tmobile-wire-benchmark")
MESSAGES_TO_A_DEX = 25


def design(_: Scene) -> None:
    Path("one.toml").write_text(ONE_ACCOUNT)


def capture(scene: Scene) -> None:
    """One account's recording, repeated."""
    design(scene)
    time_command("experiment", "run", "one.toml", "--n", min(scene.n, RECORDED))
    recording = b"".join(path.read_bytes() for path in sorted(Path("study/captures").glob("*/*.flows")))
    Path("capture.flows").write_bytes(recording * max(scene.n // RECORDED, 1))


def videos(scene: Scene) -> None:
    Path("videos.jsonl").write_text(time_command("fetch-feed", "--n", scene.n).stdout)


def answers(_: Scene) -> None:
    """Fill in the raters' sheets at random."""
    draw = random.Random(1)
    for sheet in sorted(Path("sheets").glob("*.csv")):
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            ids = [row["id"] for row in csv.DictReader(file)]
        sheet.write_text("id,on_topic\n" + "".join(f"{key},{draw.choice(['yes', 'no'])}\n" for key in ids))


def rehearsal(scene: Scene) -> None:
    time_command("init", "--rehearse")
    scene.callback(time_command, "emulator", "stop")


def zstd_process(scene: Scene) -> dict[str, int]:
    """A process that keeps loading a dictionary, as the tests' does."""
    from tests.study.test_dictionary import app

    return {"PID": scene.enter_context(app(ctypes.util.find_library("zstd")))}


# Feeds in KInIT's layout


def many_feeds(scene: Scene) -> None:
    """Items are padded to KInIT's 40 kB with media addresses, nested as the site nests them."""
    urls = ["https://v16.example/" + "a1/" * 130] * 3
    address = {"DataSize": 372966, "Height": 1024, "Width": 576, "UrlList": urls}
    rendition = {"Bitrate": 295887, "CodecType": "h264", "GearName": "normal_540_0", "PlayAddr": address}
    accounts = max(scene.n // ITEMS_OF_AN_ACCOUNT, 2)
    _write_feeds(accounts, scene.n // accounts, json.dumps([rendition] * 24, indent=4))


def two_feeds(scene: Scene) -> None:
    _write_feeds(2, scene.n, "[]")
    time_command("import", "feeds")


def _write_feeds(accounts: int, length: int, padding: str) -> None:
    items, pages = _items(), max(length // (VISITS * PAGE), 1)
    for account, visit, page in itertools.product(range(accounts), range(1, VISITS + 1), range(pages)):
        scenario, role = account // 2, ("control", "experiment")[account % 2]
        folder = Path("feeds", str(scenario), f"{scenario}-{role}", str(visit), "responses")
        folder.mkdir(parents=True, exist_ok=True)
        entries = [item | {"bitrateInfo": "PADDING"} for item in itertools.islice(items, PAGE)]
        body = {"extra": {"now": 1738000000000 + visit * 86400000 + page * 60000}, "itemList": entries}
        name = f"{account}_2025020{visit}-{page // 60:02}{page % 60:02}00.json"
        (folder / name).write_text(json.dumps(body).replace('"PADDING"', padding))


def _items() -> Iterator[dict[str, Any]]:
    """With long-tailed tags and, like KInIT's, garbled emoji."""
    draw = random.Random(0)
    emoji = "\U0001f602".encode().decode("mac_roman")
    while True:
        ranks = [int(2e5 ** draw.random()) + 20 for _ in range(draw.randint(0, 14))]
        tags = ["".join(random.Random(rank).choices("aeioubcdfgklmnprst", k=4 + rank % 11)) for rank in ranks]
        key = draw.randrange(7 * 10**18, 8 * 10**18)
        author = key % 50_000
        yield {
            "id": str(key),
            "desc": f"Clip {key} {emoji} " + " ".join(f"#{tag}" for tag in tags),
            "author": {"id": str(author), "uniqueId": f"u{author}", "signature": f"{emoji} {key % 9999}"},
            "music": {"id": str(key % 70_000)},
            "video": {"duration": key % 90},
            "stats": {"playCount": key % 10**7, "diggCount": key % 10**5, "shareCount": 9, "commentCount": 9},
            "textExtra": [{"type": 1, "hashtagName": tag} for tag in tags],
        }


# An app


def apk(scene: Scene) -> None:
    """One dex with N renamed messages, and copies of one of real library code. Maven builds them once."""
    DEX_CACHE.mkdir(exist_ok=True)
    schema, library = DEX_CACHE / f"schema-{scene.n}.dex", DEX_CACHE / "library.dex"
    if not schema.exists():
        _build_schema(scene.n, schema)
    if not library.exists():
        _build_library(library)
    with zipfile.ZipFile("app.apk", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, dex in enumerate([schema, *[library] * (scene.n // MESSAGES_TO_A_DEX - 1)], 1):
            archive.write(shutil.copy(dex, f"classes{number}.dex"))


def _build_schema(messages: int, target: Path) -> None:
    draw, lines = random.Random(1), ['syntax = "proto2"; package large;']
    scalars = ["bool", "bytes", "double", "fixed32", "float", "int32", "int64", "sint64", "string", "uint64"]
    for index in range(messages):
        kinds = [*scalars, *(f"Message{draw.randrange(index + 1)}" for _ in range(3))]
        fields = (
            f"{draw.choice(['optional', 'optional', 'repeated'])} {draw.choice(kinds)} field_{index}_{n} = {n};"
            for n in range(1, draw.randrange(2, 24))
        )
        lines.append(f"message Message{index} {{ {' '.join(fields)} }}")
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "schema")).mkdir()
        (source / "large.proto").write_text("\n".join(lines))
        classes, runtime = build.compile_schemas("4.9.9", ["--java_out"], [source], Path(folder))
        build.make_dex(classes, runtime, "stripped", target)


def _build_library(target: Path) -> None:
    names = "com.ibm.icu:icu4j:74.2", "org.apache.commons:commons-math3:3.6.1", "com.google.guava:guava:20.0"
    d8 = [*build.JAVA, "-cp", build.classpath(build.R8), "com.android.tools.r8.D8"]
    with tempfile.TemporaryDirectory() as folder:
        build.run(*d8, "--min-api", 26, "--output", folder, *map(build.classpath, names))
        shutil.move(Path(folder, "classes.dex"), target)
