"""Runs the researcher's frida-server on a device, and reaches it through adb."""

import lzma
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import frida

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.android.relay import Relay
from tiktok_mobile.android.sdk import tail
from tiktok_mobile.android.system import SCRATCH, System
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError, InputError
from tiktok_mobile.files import read_bytes

PROGRAM = "tmobile-frida-server"
PORT = 27052
"""Not Frida's default, which a server of the device's owner may hold."""
MAX_BYTES = 512 * 2**20
START_SECONDS = 30
ARCHITECTURES = {"arm64-v8a": "arm64", "armeabi-v7a": "arm"}

FridaDevice = Callable[[Phone, int], AbstractContextManager[Any]]
"""Given the port on our loopback that leads to a phone's frida-server, Frida's device for it."""


@contextmanager
def remote_device(_: Phone, port: int) -> Iterator[Any]:
    manager, address = frida.get_device_manager(), f"127.0.0.1:{port}"
    try:
        yield manager.add_remote_device(address)
    finally:
        with suppress(frida.InvalidArgumentError):  # a device that was lost is removed already
            manager.remove_remote_device(address)


def _program(path: Path) -> bytes:
    data = read_bytes(path, MAX_BYTES)
    try:
        return lzma.LZMADecompressor().decompress(data, MAX_BYTES) if path.suffix == ".xz" else data
    except lzma.LZMAError:
        raise InputError(f"{path} is damaged. Download it again.") from None


@contextmanager
def serving(system: System, path: Path | None, open_device: FridaDevice) -> Iterator[Any]:
    """Frida's device for the phone."""
    phone, program, abi = system.phone, f"{SCRATCH}/{PROGRAM}", system.phone.abis()[0]
    fix = (
        f"Download frida-server-{frida.__version__}-android-{ARCHITECTURES.get(abi, abi)}.xz from "
        "https://github.com/frida/frida/releases, and name it as android.frida_server in tmobile.toml."
    )
    if path is None:
        raise InputError(f"This needs a frida-server on {system.name}. {fix}")
    system.will_undo(["rm", "-f", program])
    phone.push(_program(path), program, 0o755)
    status, output = system.run(program, "--version")
    if status:
        raise InputError(f"{path.name} doesn't run on {system.name}, which is {abi}. {fix}{tail(output, 2)}")
    if (version := output.rpartition("\n")[2]) != frida.__version__:
        raise InputError(
            f"frida-server is version {version[:40]}, and Frida here is {frida.__version__}. {fix}"
        )
    # Closing its shell ends it, except under su.
    system.will_undo(["killall", PROGRAM], this_boot=True)
    with phone.keep_running(*system.as_root(program, "-l", f"127.0.0.1:{PORT}")):
        if not any(phone.listens(PORT) for _ in polls(min(START_SECONDS, system.seconds))):
            raise DeviceError(
                f"frida-server started on {system.name} and doesn't answer. Restart the device."
            )
        with closing(Relay(lambda: phone.connect(PORT))) as relay, open_device(phone, relay.port) as device:
            yield device
