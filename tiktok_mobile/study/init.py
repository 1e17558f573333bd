"""Writes a new study's tmobile.toml, and says what is left to do."""

import json
import random
import shlex
import socket
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from msgspec import Struct

from tiktok_mobile.android.sdk import find_sdk
from tiktok_mobile.android.settings import MAX_DEVICES
from tiktok_mobile.errors import DeviceError, InputError, StudyError
from tiktok_mobile.files import open_private
from tiktok_mobile.sandbox.sdk.kit import write_apk, write_frida_server, write_sdk
from tiktok_mobile.store import Store
from tiktok_mobile.study.settings import FILE_NAME

TEMPLATES = Path(__file__).with_name("templates")
PROFILE_FILE = "app.toml"
STAND_IN = "stand-in"
REHEARSAL_BUDGET = 40


class Initialised(Struct):
    files: list[str]
    simulated: bool
    next_steps: list[str]

    def __str__(self) -> str:
        steps = (f"  {number}. {step}" for number, step in enumerate(self.next_steps, 1))
        mark = ", for a SIMULATED rehearsal" * self.simulated
        return "\n".join([f"Wrote {' and '.join(self.files)}{mark}. Next:", *steps])


def _toml(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def _render(path: Path, **values: object) -> None:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["toml"] = _toml
    text = environment.from_string((TEMPLATES / f"{path.name}.j2").read_text(encoding="utf-8")).render(values)
    with open_private(path, "xb") as file:  # it may come to hold a proxy's password or a key
        file.write(text.encode(errors="replace"))


def _spare_ports() -> int:
    """A free port with room for emulators above it: far from a real SDK's, and below those handed out at random."""
    while True:
        port = random.randrange(10_000, 30_000, 2 * MAX_DEVICES + 2)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def _stand_ins(folder: Path) -> dict[str, object]:
    write_sdk(folder / STAND_IN / "sdk", folder / "sandbox")
    write_apk(folder / STAND_IN / "app.apk")
    write_frida_server(folder / STAND_IN / "frida-server")
    paths = {
        "sdk": f"{STAND_IN}/sdk",
        "apk": f"{STAND_IN}/app.apk",
        "frida_server": f"{STAND_IN}/frida-server",
    }
    return {**paths, "port": _spare_ports()}


def _refuse_used(folder: Path, simulated: bool) -> None:
    if (folder / FILE_NAME).exists():
        raise StudyError(
            f"{folder / FILE_NAME} already exists. Edit it, or name another folder with --study."
        )
    if Store.exists(folder):
        with Store(folder) as store:
            store.require(simulated=simulated)


def initialise(
    folder: Path,
    *,
    purpose: str = "",
    accounts: int | None = None,
    apk: Path | None = None,
    devices: Sequence[str] = (),
    web: bool = False,
    rehearse: bool = False,
) -> Initialised:
    """`web` is a study of the website alone. `rehearse` takes the real path on a stand-in SDK."""
    if (web or rehearse) and (apk or devices):
        raise InputError("--web and --rehearse use no APK or device of yours. Leave --apk and --device out.")
    _refuse_used(folder, rehearse)
    folder.mkdir(parents=True, exist_ok=True)
    values: dict[str, object] = {"sdk": "", "apk": apk and apk.absolute(), "frida_server": "", "port": 0}
    if rehearse:
        purpose, accounts = purpose or "Rehearse a study", accounts or REHEARSAL_BUDGET
        values |= {} if web else _stand_ins(folder)
    values |= {"purpose": purpose, "accounts": accounts, "devices": [*dict.fromkeys(devices)]}
    files = [folder / FILE_NAME] + (
        [] if web or (folder / PROFILE_FILE).exists() else [folder / PROFILE_FILE]
    )
    for path in files:
        _render(path, **values, web=web, rehearse=rehearse, frida=version("frida"))

    steps = []
    if not (web or rehearse):
        try:
            find_sdk(None)
        except DeviceError as missing:
            steps.append(str(missing))
    blanks = {"purpose": purpose, "accounts": accounts, "android.apk": web or devices or values["apk"]}
    if unset := [key for key, value in blanks.items() if not value]:
        steps.append(f"In {files[0]}, set {', '.join(unset)}.")
    if not (web or rehearse):
        steps.append(
            f"To clone or fetch, set android.frida_server there, and the signing hook in {PROFILE_FILE}."
        )
    where = "" if folder == Path("study") else f" --study {shlex.quote(str(folder))}"
    experiment = "factors --scenario S10 --client web" if web else "relapse --topic fitness"
    steps.append(f"Run `tmobile doctor{where}` until every link holds.")
    steps.append(f"Run `tmobile experiment {experiment}{where}` to see its plan, then again with --yes.")
    return Initialised([str(path) for path in files], rehearse, steps)
