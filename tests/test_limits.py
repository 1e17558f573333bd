"""Each kind of input: oversized, deeply nested and as a bomb under caps, and damaged at random."""

import gzip
import io
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import zstandard
from openpyxl import Workbook

from tests.datasets.test_recordings import FEED, FLOWS, write_har
from tests.web_items import items, link, response, write_interaction, write_visit
from tiktok_mobile.datasets.bundle import export_bundle
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.errors import TmobileError
from tiktok_mobile.store import Store
from tiktok_mobile.tables import read_videos
from tiktok_mobile.wire import recover

MIB = 2**20
DEEP = b"[" * 200_000
DEX = Path(__file__).with_name("wire") / "dex" / "separate.dex"

CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from tiktok_mobile.cli import main
for args in json.load(sys.stdin):
    sys.argv[1:] = args
    with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.suppress(SystemExit):
        main()
    print(json.dumps(said.getvalue()))
"""


def gzipped(start, filling):
    """A GiB."""
    return gzip.compress(start) + gzip.compress(filling * MIB) * 1024


def zipped(name, data, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr(zipfile.ZipInfo(name), data, method)
    return buffer.getvalue()


def repacked(data, method):
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))
    return buffer.getvalue()


def tar_header(kind, size):
    entry = tarfile.TarInfo("a")
    entry.type, entry.size = kind, size
    return entry.tobuf(tarfile.GNU_FORMAT)


def workbook(cell):
    book = Workbook()
    book.active["A1"], book.active[cell] = "id", "1"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def hostile():
    """A command, its file's name, what that holds or its size, and words of the refusal."""
    classify, wire = "classify --topic cooking --classifier keywords", "wire --out schema"
    bomb, ratio = zipped("classes.dex", bytes(20 * MIB)), "100 times its size"
    flow = b"0:]"
    for _ in range(12_000):
        flow = b"%d:%s]" % (len(flow), flow)
    return [
        ("experiment run", "large.toml", 2 * MIB, "limit of 1 MiB"),
        ("experiment run", "deep.toml", b"a = " + DEEP, "nests too deeply"),
        ("experiment run", "dotted.toml", b"a." * 100_000 + b"a = 1", "nests too deeply"),
        ("experiment run", "digits.toml", b"runs = " + b"9" * 5000, "not valid TOML"),
        ("experiment run", "hex.toml", b"runs = 0x" + b"f" * 5000, "runs: Input should be less"),
        (
            "experiment run",
            "long.toml",
            b"runs = 1000\n" + b"[[phases]]\nroles.a = {}\n" * 101,
            "100,000 feeds",
        ),
        ("experiment factors --scenario S13 --list", "large.txt", 2 * MIB, "limit of 1 MiB"),
        ("decode", "large.bin", 9 * MIB, "limit of 8 MiB"),
        ("decode", "bomb.gz", gzip.compress(bytes(9 * MIB)), "limit of 8 MiB"),
        ("decode", "bomb.zst", zstandard.compress(bytes(64 * MIB)), "limit of 8 MiB"),
        ("decode", "deep.json", b'{"aweme_list":' + DEEP, "nests too deeply"),
        ("decode", "long.bin", b"\x2a\x00" * 100_000, "1,000 items"),
        ("decode", "longer.bin", b"\x2a\x00" * 4_000_000, "100,000 fields"),
        ("decode", "inner.gz", gzip.compress(b"\x2a\x80\x92\xf4\x01" + b"\x72\x00" * 2_000_000), ratio),
        ("decode", "large.flows", b"99999999999:4:", "damaged"),
        ("decode", "deep.flows", flow, "damaged"),
        ("decode", "large.har", 2**30, "limit of 512 MiB"),
        ("import", "deep.har", b'{"log":' + DEEP, "not a whole HAR"),
        ("import", "user_data.json", b'{"Activity":' + DEEP, "nests too deeply"),
        ("import", "bomb.json.gz", gzipped(b'{"Activity":', b" "), ratio),
        ("import", "bad.ndjson", b'{"source_platform":\n' * 100_001, "100,000 records"),
        ("import", "blank.ndjson.gz", gzipped(b'{"source_platform":', b"\n") * 4, "10,000,000 lines"),
        ("import", "bomb.zip", bomb, ratio),
        ("import", "long.zip", zipped("a/1/responses/b.json", response([{}] * 1001)), "1,000 items"),
        ("import", "bomb.tar.gz", gzipped(tar_header(tarfile.REGTYPE, 2**30), b"\0"), ratio),
        ("import", "header.tar.gz", gzipped(tar_header(tarfile.XHDTYPE, 2**30), b"\0"), "header is too long"),
        ("import", "deep.tar", tar_header(tarfile.GNUTYPE_LONGNAME, 0) * 2000, "damaged"),
        (classify, "large.csv", 2**30, "limit of 512 MiB"),
        (classify, "deep.jsonl", b'{"id":' + DEEP, "too deep"),
        (classify, "bomb.csv.gz", gzipped(b"id", b"\n"), ratio),
        (classify, "bomb.xlsx", bomb, ratio),
        (classify, "bzip2.xlsx", repacked(workbook("A2"), zipfile.ZIP_BZIP2), "no Excel workbook"),
        (classify, "wide.xlsx", workbook("XFD9999"), "more cells than columns"),
        (wire, "bomb.apk", bomb, ratio),
        (wire, "bzip2.apk", zipped("classes.dex", b"dex\n", zipfile.ZIP_BZIP2), "compression"),
        (wire, "deep.apk", zipped("a.apk", zipped("b.apk", zipped("c.dex", DEX.read_bytes()))), "no dex"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_the_command_refuses_each_within_512_mib_and_leaves_nothing(tmp_path):
    cases = hostile()
    for _, name, content, _ in cases:
        with (tmp_path / name).open("wb") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps([[*command.split(), name] for command, name, _, _ in cases]),
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    for (_, name, _, words), said in zip(cases, map(json.loads, done.stdout.splitlines()), strict=True):
        assert said.startswith("error: ") and words in said and len(said) < 400, (name, said)
    assert len(list(tmp_path.iterdir())) == len(cases)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Files of the kinds that their own readers' tests don't damage."""
    folder = tmp_path_factory.mktemp("sound")
    write_interaction(write_visit(folder / "kinit", "9-control", 1, items(0, 2)), "like", 1)
    shutil.make_archive(folder / "kinit", "tar", folder / "kinit")
    import_data(folder / "kinit", folder / "study")
    with Store(folder / "study") as store:
        export_bundle(store, folder / "bundle.zip")
    write_har(folder / "site.har", (FEED, response(items(0, 1))))
    shutil.copy(FLOWS, folder / "app.flows")
    (folder / "Like List.txt").write_text(f"Date: 2026-03-01 10:00:00\nLink: {link(1)}\n\n" * 2)
    (folder / "videos.xlsx").write_bytes(workbook("A2"))
    (folder / "videos.gz").write_bytes(gzip.compress(b"id,description\n1,soup\n", mtime=0))
    (folder / "app.apk").write_bytes(zipped("classes.dex", DEX.read_bytes()))
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "kinit.tar",
        "bundle.zip",
        "site.har",
        "app.flows",
        "Like List.txt",
        "videos.xlsx",
        "videos.gz",
        "app.apk",
    ],
)
def test_damage_gives_a_result_or_our_error_and_no_half_made_study(sound, tmp_path, name):
    whole, path, rng = (sound / name).read_bytes(), tmp_path / name, random.Random(name)
    places = [place for place, byte in enumerate(whole) if byte]  # a tar is mostly padding
    for trial in range(15):
        at, study = rng.choice(places), tmp_path / str(trial)
        path.write_bytes(
            whole[:at] + rng.randbytes(size := rng.randrange(4)) + whole[at + rng.choice([size, 1]) :]
        )
        try:
            if name.startswith("videos"):
                assert all(video.id for video in read_videos(path))
            elif name.endswith(".apk"):
                assert recover(path).files
            else:
                assert import_data(path, study).accounts
        except TmobileError:
            assert not study.exists()
