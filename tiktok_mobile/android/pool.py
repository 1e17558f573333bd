"""A study's devices, its own AVDs and borrowed ones alike: reaching one, and the app on it."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tiktok_mobile.android.adb import AdbServer, Phone
from tiktok_mobile.android.apk import Apk
from tiktok_mobile.android.emulators import Emulators
from tiktok_mobile.android.fleet import Step, unwatched
from tiktok_mobile.android.notes import Notebook
from tiktok_mobile.android.reset import clear_app, reset_ad_id
from tiktok_mobile.android.settings import AndroidSettings
from tiktok_mobile.android.system import SCRATCH, System
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError, InputError, StudyError
from tiktok_mobile.profile import Names

SANDBOX_PROPERTY = "ro.tmobile.sandbox"
MARK_FILE = f"{SCRATCH}/tmobile-account"
RECONNECT_SECONDS = 20
STATE_FIXES = {
    "absent": "Plug it in or `adb connect` it, and check its serial with `adb devices`.",
    "unauthorized": "Accept the USB debugging prompt on its screen.",
}


class Pool:
    def __init__(
        self,
        study: Path,
        settings: AndroidSettings,
        packages: Names,
        rehearsal: bool,
        tell: Callable[[str], None],
    ) -> None:
        self.settings, self.packages, self._rehearsal, self._tell = settings, packages, rehearsal, tell
        self.emulators = Emulators(study, settings, tell)
        self.sdk = self.emulators.sdk
        self.sdk.require_tools(settings.makes_avds)
        settings.require_files()
        self.apk = Apk(settings.apk) if settings.apk else None
        self.borrowed = {device.name: device for device in settings.devices}
        self.notebook = Notebook(study)

    def require_apk(self) -> None:
        if self.settings.makes_avds and not self.apk:
            raise InputError(
                "New emulators need the app. Name your copy of it as android.apk in tmobile.toml."
            )

    def names(self) -> list[str]:
        return [*self.borrowed, *self.emulators.names()]

    def require(self, name: str) -> None:
        if name not in self.names():
            raise InputError(
                f"The study has no device {name!r}. `tmobile emulator list` shows its devices; a phone has to be "
                "listed under android.devices."
            )

    def _server(self, name: str) -> AdbServer:
        if not (address := self.borrowed[name].adb):
            return self.sdk.server()
        host, _, port = address.partition(":")
        if not (server := AdbServer(host, int(port))).answers():
            raise DeviceError(
                f"No adb server answers at {address}. Start it on that machine, and open the tunnel."
            )
        return server

    def state(self, name: str) -> str:
        """adb's word for a borrowed device, or `absent`."""
        return self._server(name).state(self.borrowed[name].serial)

    def _reach(self, name: str, held: ExitStack) -> Phone:
        if name not in self.borrowed:
            running = self.emulators.start(name, keep=False)
            if not running.kept:
                held.callback(self.emulators.stop, name)
            return Phone(self.sdk.server(), running.serial)
        phone = Phone(self._server(name), self.borrowed[name].serial)
        if any(phone.booted() for _ in polls(min(RECONNECT_SECONDS, self.settings.boot_seconds))):
            return phone
        state = self.state(name)
        fix = STATE_FIXES.get(state, "Wait until it has booted, or reconnect it.")
        raise DeviceError(f"The device {name} is not ready (adb says: {state}). {fix}")

    def _identify(self, name: str, phone: Phone) -> str:
        simulated = phone.getprop(SANDBOX_PROPERTY) == "1"
        if simulated and not self._rehearsal:
            raise StudyError(
                f"{name} is a sandbox phone, and its simulated data can't enter a real study. Name a real SDK in "
                "tmobile.toml, or rehearse in another folder with `tmobile init --rehearse`."
            )
        if self._rehearsal and not simulated:
            raise StudyError(
                f"{name} is a real device, and a rehearsal would mark its data as simulated. Make a study without "
                "`rehearsal = true` for it."
            )
        return f"{name} as {phone.serial}, API {phone.getprop('ro.build.version.sdk')}"

    @contextmanager
    def open(self, name: str, step: Step = unwatched) -> Iterator[System]:
        """Booted and rooted. Afterwards its settings are put back, and it is stopped if we started it."""
        self.require(name)
        with ExitStack() as held:
            phones: list[Phone] = []

            def reach() -> str:
                phones.append(held.enter_context(closing(self._reach(name, held))))
                return self._identify(name, phones[0])

            step("device", reach)
            system = System(phones[0], name, self.notebook, name in self.borrowed, self.settings.boot_seconds)
            step("root", system.become_root)
            held.callback(self._give_back, system)
            system.undo()
            yield system

    def start(self, name: str) -> None:
        """Leave it running, with the app."""
        if name not in self.borrowed:
            self.emulators.start(name, keep=True)
        with self.open(name) as system:
            if self.apk and not self.package(system.phone):
                self.install(system)

    def stop(self, name: str) -> None:
        notes = self.notebook[name]
        if name not in self.borrowed:
            self.emulators.stop(name)
        elif notes.undo or notes.rooted:
            with self.open(name):  # which puts its settings back
                pass

    def _give_back(self, system: System) -> None:
        try:
            system.give_back()
        except DeviceError:
            if system.borrowed:
                self._tell(
                    f"The settings of {system.name} aren't put back yet. Reconnect it, then run "
                    f"`tmobile emulator stop {system.name}`."
                )

    # The app

    def package(self, phone: Phone) -> str | None:
        """Which of the profile's packages is installed."""
        return next((it for it in self.packages if phone.has(it)), None)

    def describe(self, phone: Phone, package: str) -> dict[str, str]:
        """As the package manager has it. A system app's older copy is listed after the one in use."""
        found = re.findall(
            r"\b(versionName|versionCode|primaryCpuAbi)=(\S+)", phone.shell("dumpsys", "package", package)
        )
        return dict(reversed(found))

    def compare_abis(self, system: System) -> str:
        abis = system.phone.abis()
        if self.apk and system.notes.apk != self.apk.digest:
            with self.apk.parts(abis):
                pass
        return ", ".join(abis)

    def install(self, system: System) -> str:
        """Install the study's APK unless that is done, and return the app's package."""
        package = self.package(system.phone)
        if self.apk and (not package or system.notes.apk != self.apk.digest):
            self.apk.install(self.sdk, system.phone)
            system.notes.apk = self.apk.digest
            system.save()
            if not (package := self.package(system.phone)):
                raise InputError(
                    f"{self.apk.path.name} installed none of {', '.join(self.packages)}. Check android.apk, or add "
                    "its package to `packages` in the app profile."
                )
        if not package:
            raise InputError(
                f"The app isn't on {system.name}. Name your copy of it as android.apk in tmobile.toml."
            )
        return package

    # Whose it is

    def _mark(self, system: System) -> str:
        status, mark = system.run("cat", MARK_FILE)
        return "" if status else mark

    def require_own(self, system: System) -> None:
        """Raise unless it holds the account that our notes say, or none if they say none."""
        if self._mark(system) == system.notes.mark:
            return
        if system.notes.mark:
            raise StudyError(
                f"{system.name} is no longer the device that {system.notes.account} signed in on: it was wiped, or "
                "another has its serial. Connect the right one, or retire the account."
            )
        raise StudyError(
            f"{system.name} holds an account of another study. If that one is over, wipe it with "
            f"`tmobile emulator reset {system.name}`."
        )

    def claim(self, system: System, account: str) -> None:
        """Make it clean for a new account. An AVD of ours has an advertising ID that no account has used."""
        if system.borrowed:
            self.reset(system)
        elif package := self.package(system.phone):
            clear_app(system, package)
        system.notes.account, system.notes.mark = account, secrets.token_hex(8)
        system.phone.push(system.notes.mark.encode(), MARK_FILE)
        system.save()

    def reset(self, system: System) -> None:
        if package := self.package(system.phone):
            clear_app(system, package)
        reset_ad_id(system, self._tell)
        system.shell("rm", "-f", MARK_FILE)
        system.notes.account, system.notes.mark, system.notes.accepted, system.notes.facts = "", "", {}, {}
        system.save()
