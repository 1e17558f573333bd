"""Saves the zstd dictionaries that the researcher's own app loads."""

from contextlib import closing
from pathlib import Path

import frida
import zstandard
from msgspec import Struct

from tiktok_mobile.clock import polls
from tiktok_mobile.errors import InputError, SigningError
from tiktok_mobile.files import open_private, sha256, shipped
from tiktok_mobile.signing.scripts import Script, load_script
from tiktok_mobile.study.probe import probing
from tiktok_mobile.study.settings import load_settings
from tiktok_mobile.study.study import Study

SCRIPT = shipped("frida_scripts") / "dictionary.js"
STRAGGLER_SECONDS = 1


class Saved(Struct, frozen=True):
    path: str
    bytes: int
    zstd_id: int
    """0 for a dictionary of raw content."""
    sha256: str


def _collect(script: Script, seconds: float) -> list[bytes]:
    if not any(script.call("count") for _ in polls(seconds)):
        cause = (
            "The app loads it only when it first uploads events: try more --seconds."
            if script.call("hooks")
            else "No loaded library exports zstd's functions. Copy the app's dictionary file instead, and give its key "
            "under [dictionary] in the app profile."
        )
        raise SigningError(f"No zstd dictionary was loaded within {seconds:g} s. {cause}")
    for _ in polls(STRAGGLER_SECONDS):
        script.check()
    return [bytes(script.call("dictionary", at)) for at in range(script.call("count"))]


def _from_app(folder: Path, account: str | None, seconds: float) -> list[bytes]:
    if load_settings(folder).android is None:
        raise InputError(
            "This study has no real device whose app could be asked. Run `tmobile init` first, or give the --pid of a "
            "process on this machine."
        )
    with Study.open(folder) as study, probing(study, account) as probe:
        launcher = probe.session.ready.launcher
        assert launcher
        launcher.paths.append(SCRIPT)
        probe.session.app.stop()
        launcher.launch()
        return _collect(launcher.scripts[-1], seconds)


def save_dictionaries(
    folder: Path, out: Path, seconds: float, account: str | None = None, pid: int | None = None
) -> list[Saved]:
    """The first goes to `out`, and any others beside it. With a `pid`, it watches that process of this machine."""
    if out.exists():
        raise InputError(f"{out} already exists. Remove it, or name another file with --out.")
    if pid is None:
        found = _from_app(folder, account, seconds)
    else:
        fix = "Check the process id, and that you may attach to it."
        with closing(load_script(frida.get_local_device(), pid, SCRIPT, fix)) as script:
            found = _collect(script, seconds)
    out.parent.mkdir(parents=True, exist_ok=True)
    saved = []
    for number, data in enumerate(found, 1):
        path = out if number == 1 else out.with_stem(f"{out.stem}-{number}")
        with open_private(path, "xb") as file:
            file.write(data)
        saved.append(Saved(str(path), len(data), zstandard.ZstdCompressionDict(data).dict_id(), sha256(path)))
    return saved
