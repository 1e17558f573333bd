"""Against a real process that calls the system's libzstd."""

import ctypes.util
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tiktok_mobile.errors import InputError, SigningError
from tiktok_mobile.files import shipped
from tiktok_mobile.study.dictionary import save_dictionaries

LIBRARY = ctypes.util.find_library("zstd")
DICTIONARY = shipped("emulators") / "apps" / "sandbox.dict"

APP = """
import ctypes, os, sys, time
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)  # let any process attach
print(flush=True)
library, data, size = sys.argv[1], open(sys.argv[2], "rb").read(), ctypes.c_size_t
while library:
    time.sleep(0.3)
    zstd = ctypes.CDLL(library)
    zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
    context, out = ctypes.c_void_p(zstd.ZSTD_createCCtx()), ctypes.create_string_buffer(99)
    zstd.ZSTD_createCDict(data, size(len(data)), 3)
    zstd.ZSTD_compress_usingDict(context, out, size(99), b"event", size(5), b"raw content", size(11), 3)
time.sleep(60)
"""


@contextmanager
def app(library):
    with subprocess.Popen(
        [sys.executable, "-S", "-c", APP, library, DICTIONARY], stdout=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            yield process.pid
        finally:
            process.kill()


@pytest.mark.skipif(not LIBRARY, reason="libzstd isn't installed")
def test_each_dictionary_is_saved_once_and_privately(tmp_path):
    with app(LIBRARY) as pid:
        saved = save_dictionaries(tmp_path, tmp_path / "log.dict", 20, pid=pid)
    files = [tmp_path / "log.dict", tmp_path / "log-2.dict"]
    assert [it.path for it in saved] == [str(file) for file in files]
    assert {file.read_bytes() for file in files} == {DICTIONARY.read_bytes(), b"raw content"}
    assert files[0].stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="already exists"):
        save_dictionaries(tmp_path, files[0], 20, pid=pid)


def test_a_process_without_zstd_is_explained(tmp_path):
    with app("") as pid, pytest.raises(SigningError, match="No loaded library exports"):
        save_dictionaries(tmp_path, tmp_path / "log.dict", 0.1, pid=pid)


def test_on_a_device_the_app_is_started_under_the_script(rehearsal):
    phone = rehearsal.lend()
    # The sandbox's app has no native code.
    with pytest.raises(SigningError, match="No zstd dictionary was loaded"):
        save_dictionaries(rehearsal.folder, rehearsal.folder / "log.dict", 0.1)
    assert phone.data.app.launches == 1
