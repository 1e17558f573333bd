"""A study's own AVDs. They live in its folder, so that nobody else's is ever booted, changed or stopped."""

import re
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.android.sdk import Sdk, read_properties, tail, write_properties
from tiktok_mobile.android.settings import MAX_DEVICES, AndroidSettings, load_avd_profile
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError, InputError
from tiktok_mobile.files import open_private

AVD_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,63}")
STOP_SECONDS = 30
BOOT_FIXES = {
    "hardware acceleration": "Turn on virtualisation; `emulator -accel-check` tests it.",
    "platform plugin": "There is no display: set window = false under [android].",
    "disk space": "Free some space: each AVD takes several gigabytes.",
    "same AVD": "Another emulator has this AVD open. Close it.",
}


@dataclass(frozen=True)
class Running:
    process: psutil.Process
    port: int
    kept: bool
    """A person started it, so it outlasts the commands that use it."""

    @property
    def serial(self) -> str:
        return f"emulator-{self.port}"

    def alive(self) -> bool:
        with suppress(psutil.Error):
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        return False


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


class Emulators:
    def __init__(self, study: Path, settings: AndroidSettings, tell: Callable[[str], None]) -> None:
        self._folder, self._logs = (study / "avd").absolute(), study / "logs"
        self._settings, self._tell = settings, tell
        self.sdk = Sdk(settings.sdk, self._folder, settings.adb_port)
        self.profile = load_avd_profile(settings.avd)
        self._lock = threading.Lock()
        self._launched: dict[str, Running] = {}

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.ini"))

    def is_taken(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.names())  # some disks ignore case

    def create(self, name: str) -> None:
        if not AVD_NAME.fullmatch(name):
            raise InputError(f"{name!r} can't name an AVD. Use up to 64 letters, digits, dots and dashes.")
        if self.is_taken(name):
            raise InputError(f"The study already has an AVD {name}. Choose another name.")
        image, path = self.profile.image, self._folder / f"{name}.avd"
        if not self.sdk.revision(image):
            self._tell(f"Downloading {image}, which takes some minutes.")
            self.sdk.install(image)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the tools ignore one that is missing
        status, output = self.sdk.run(
            "avdmanager", "create", "avd", "-n", name, "-k", image, "-d", self.profile.device, "-p", path
        )
        if status or not (path / "config.ini").is_file():
            (self._folder / f"{name}.ini").unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            raise DeviceError(
                f"avdmanager didn't create {name}. Check image and device in the AVD profile, and update the "
                f"command-line tools.{tail(output)}"
            )
        write_properties(path / "config.ini", self.profile.config)

    def running(self, name: str) -> Running | None:
        """The emulator that this command or an earlier one launched. A process id alone may have been reused."""
        if (launched := self._launched.get(name)) and launched.alive():
            return launched
        record = read_properties(self._folder / f"{name}.running")
        with suppress(psutil.Error, KeyError, ValueError):
            process = psutil.Process(int(record["pid"]))
            if f"-avd {name} -port {record['port']}" in " ".join(process.cmdline()):
                return Running(process, int(record["port"]), record["kept"] == "True")
        return None

    def free_ports(self) -> list[int]:
        """The console ports of as many more emulators as may run. adb takes the port above each."""
        ours = {running.port for name in self.names() if (running := self.running(name))}
        first = self._settings.first_port
        lent = {device.name for device in self._settings.devices}  # one that is off keeps its serial
        free = [
            port
            for port in range(first, first + 2 * MAX_DEVICES, 2)
            if port not in ours and f"emulator-{port}" not in lent and _is_free(port) and _is_free(port + 1)
        ]
        return free[: max(self._settings.max_running - len(ours), 0)]

    def start(self, name: str, *, keep: bool) -> Running:
        """Boot it, unless it runs already. One that fails to boot is stopped."""
        server = self.sdk.server()  # first, since an emulator announces itself to the server as it starts
        with self._lock:
            running = self.running(name) or self._launch(name)
            running = self._launched[name] = replace(running, kept=keep or running.kept)
            record = {"pid": running.process.pid, "port": running.port, "kept": running.kept}
            write_properties(self._folder / f"{name}.running", record)
        try:
            with closing(Phone(server, running.serial)) as phone:
                self._await_boot(name, running, phone)
        except BaseException:
            self._kill(name, running)
            raise
        return running

    def _launch(self, name: str) -> Running:
        if not (ports := self.free_ports()):
            raise DeviceError(
                f"There is no room to start {name}: android.max_running is {self._settings.max_running}, or other "
                "programs hold the ports. Stop some with `tmobile emulator stop`."
            )
        # The path is absolute, so a copy of a study would otherwise boot the original's disks.
        write_properties(self._folder / f"{name}.ini", {"path": self._folder / f"{name}.avd"})
        command = [self.sdk.tool("emulator"), "-avd", name, "-port", str(ports[0])]
        command += ["-no-snapshot", "-no-boot-anim", "-no-audio"]
        command += [] if self._settings.window else ["-no-window"]
        self._logs.mkdir(exist_ok=True)
        with open_private(self._log(name)) as log:
            process = psutil.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.sdk.environment,
                start_new_session=True,  # Ctrl-C must not cut its power
            )
        return Running(process, ports[0], kept=False)

    def _log(self, name: str) -> Path:
        return self._logs / f"emulator-{name}.log"

    def _await_boot(self, name: str, running: Running, phone: Phone) -> None:
        seconds = self._settings.boot_seconds
        problem = f"didn't boot within {seconds:g} s"
        for _ in polls(seconds):
            if not running.alive():
                problem = "exited while booting"
                break
            # If another program won the race for the port, this is its emulator, and ours is about to exit.
            if phone.booted() and phone.avd_name() in (name, ""):
                return
        log = self._log(name).read_text(encoding="utf-8", errors="replace")[-20_000:]
        fix = next(
            (fix for sign, fix in BOOT_FIXES.items() if sign in log),
            "On a slow machine, raise android.boot_seconds.",
        )
        raise DeviceError(f"The emulator {name} {problem}. {fix} {self._log(name)} ends:{tail(log)}")

    def stop(self, name: str) -> None:
        if not (running := self.running(name)):
            return
        with suppress(DeviceError), closing(Phone(self.sdk.server(), running.serial)) as phone:
            phone.run("sync")  # a login that is still in the page cache would be lost
            self.sdk.adb(phone, "emu", "kill")
            for _ in polls(STOP_SECONDS):
                if not running.alive():
                    break
        self._kill(name, running)

    def _kill(self, name: str, running: Running) -> None:
        with suppress(psutil.Error):
            for process in [*running.process.children(recursive=True), running.process]:
                process.kill()
        if isinstance(running.process, psutil.Popen):
            running.process.wait()
        self._launched.pop(name, None)
        (self._folder / f"{name}.running").unlink(missing_ok=True)
