import io
import zipfile

import pytest

from tests.wire.truth import DEX, recovered
from tiktok_mobile.errors import InputError
from tiktok_mobile.wire import app, recover

WIRE = (DEX / "separate.dex").read_bytes()
PLAIN = (DEX / "no-wire.dex").read_bytes()


def archive(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in entries.items():
            file.writestr(name, data)
    return buffer.getvalue()


APK = archive({"classes.dex": PLAIN, "classes2.dex": WIRE, "assets/encrypted.dex": b"\x01\x02"})
RESOURCES = archive({"resources.arsc": b""})


@pytest.mark.parametrize(
    "files",
    [
        {"app.apk": APK},
        {"no suffix": APK},
        {"split_config.en.apk": RESOURCES, "base.apk": APK},
        {"app.aab": archive({"base/dex/classes.dex": PLAIN, "feature/dex/classes.dex": WIRE})},
        {"app.xapk": archive({"config.apk": RESOURCES, "app.apk": APK, "__MACOSX/._app.apk": b"\0"})},
        {"classes.dex": WIRE, "again.dex": WIRE},
    ],
)
def test_every_container_gives_the_same_schema(tmp_path, files):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert recover(*(tmp_path / name for name in files)) == recovered("separate")


def test_a_folder_of_splits(tmp_path):
    for name, data in {
        "base.APK": APK,
        "._base.apk": b"\0",
        "split.apk": RESOURCES,
        "notes.txt": b"",
    }.items():
        (tmp_path / name).write_bytes(data)
    assert recover(str(tmp_path)) == recovered("separate")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (PLAIN, "no Wire messages"),
        (RESOURCES, "no dex file"),
        (b"", "not an APK"),
        (b"<html>Sign in to download</html>", "not an APK"),
        (APK[:-40], "not an APK"),
        (APK[:300] + bytes(50) + APK[350:], "damaged"),
        (WIRE[:500], "cut short"),
        (archive({"classes.dex": b"junk"}), "cut short"),
        (WIRE.replace(b"dex\n035", b"dex\n099"), "DEX version"),
    ],
    ids=range(9),
)
def test_plain_messages(tmp_path, data, message):
    (tmp_path / "app.apk").write_bytes(data)
    with pytest.raises(InputError, match=message):
        recover(tmp_path / "app.apk")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Can't read"):
        recover(tmp_path / "app.apk")


def test_an_archive_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(app, "MAX_BYTES", 2**20)
    (tmp_path / "app.apk").write_bytes(archive({"classes.dex": WIRE + bytes(2**20)}))
    with pytest.raises(InputError, match="over 1 MiB"):
        recover(tmp_path / "app.apk")
