"""The fleet of a study that names devices: an AVD or a borrowed device for each account."""

import socket
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import frida

from tiktok_mobile.android.fleet import PROBE, Ready, Step, unwatched
from tiktok_mobile.android.frida_server import FridaDevice, remote_device, serving
from tiktok_mobile.android.pool import Pool
from tiktok_mobile.android.relay import Relay
from tiktok_mobile.android.settings import MAX_DEVICES, for_account
from tiktok_mobile.android.system import System
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.clock import Clock, SystemClock
from tiktok_mobile.errors import DeviceError, InputError, NeedsPerson, StudyError
from tiktok_mobile.files import sha256
from tiktok_mobile.profile import Signing
from tiktok_mobile.records import Account
from tiktok_mobile.signing import Signer
from tiktok_mobile.signing.bridge import FridaSigner, require_hook
from tiktok_mobile.signing.launcher import Launcher
from tiktok_mobile.store import Store

HOST_LOOPBACK = "10.0.2.2"


class DeviceFleet:
    needs_person = True
    upstream_ca: Path | None = None

    def __init__(
        self,
        store: Store,
        pool: Pool,
        signing: Signing,
        upstream: Callable[[Account], str | None],
        frida_device: FridaDevice = remote_device,
    ) -> None:
        self._store, self.pool, self._settings, self._signing = store, pool, pool.settings, signing
        self._upstream, self._frida_device = upstream, frida_device

    def upstream(self, account: Account) -> str | None:
        return self._upstream(account)

    def clock(self, account: Account) -> Clock:
        return SystemClock()

    # Handing devices out

    def _free(self) -> list[str]:
        """A retired account keeps its device until a person resets that."""
        held = {it.device for it in self._store.accounts() if not it.retired} | {PROBE}
        return [
            name for name in self.pool.names() if name not in held and not self.pool.notebook[name].account
        ]

    def check(self, new: int, at_once: int, signs: bool) -> None:
        settings, emulators = self._settings, self.pool.emulators
        self.pool.require_apk()
        if settings.makes_avds:
            room = len(emulators.free_ports()) + sum(bool(emulators.running(it)) for it in emulators.names())
        else:
            room = MAX_DEVICES
            if (free := len(self._free())) < new:
                raise StudyError(
                    f"This needs {new} more accounts, each on a device of its own, and {free} of the study's devices "
                    'are free. List more under android.devices, add avd = "android-13", or use fewer --runs.'
                )
        if at_once > room:
            raise StudyError(
                f"A phase runs {at_once} devices at once, and there is room for {room}. Raise android.max_running "
                f"(up to {MAX_DEVICES}), close other emulators, or use a design with fewer roles."
            )
        if signs:
            require_hook(self._signing)
        if (signs or settings.pinning_script) and not settings.frida_server:
            raise InputError(
                f"Cloning, fetching and a pinning script need frida-server {frida.__version__}, from "
                "https://github.com/frida/frida/releases. Name it as android.frida_server in tmobile.toml."
            )

    def provide(self, name: str) -> str:
        if free := self._free():
            return free[0]
        names = (name if number == 1 else f"{name}.{number}" for number in count(1))
        avd = next(it for it in names if not self.pool.emulators.is_taken(it))
        self.pool.emulators.create(avd)
        return avd

    def probe(self) -> str:
        if free := [name for name in self._free() if name in self.pool.borrowed]:
            return free[0]
        if not self._settings.makes_avds:
            raise StudyError(
                "Every device holds an account. Name one with --account; a few videos will play to it."
            )
        if not self.pool.emulators.is_taken(PROBE):
            self.pool.emulators.create(PROBE)
        return PROBE

    # Running one

    @contextmanager
    def run(self, account: Account, listener: Listener, step: Step = unwatched) -> Iterator[Ready]:
        with self.pool.open(account.device or "", step) as system, ExitStack() as held:
            self._admit(system, account)
            step("ABI", lambda: self.pool.compare_abis(system))
            step("app version", lambda: self._settle_app(system, account))
            phone, package = system.phone, system.notes.facts["app package"]
            system.set_language(account.language or "en")
            if zone := for_account(self._settings.time_zones, account):
                system.set_time_zone(zone)
            system.stay_awake()
            step("certificate", lambda: system.trust(listener.ca.read_bytes()))
            if self._settings.block_quic:
                system.block_quic()
            system.set_proxy(self._route(system, listener, held))
            system.will_undo(["am", "force-stop", package])  # first of all, so that it never runs unrecorded

            @cache
            def device() -> Any:
                return held.enter_context(serving(system, self._settings.frida_server, self._frida_device))

            launcher = Launcher(device, package, self._settings.pinning_script)
            held.callback(launcher.close)
            yield Ready(phone, package, lambda pid: self._open_signer(system, device(), pid), launcher)

    def _admit(self, system: System, account: Account) -> None:
        notes = system.notes
        self.pool.require_own(system)
        if notes.account == account.name:
            return
        if notes.account or account.created_ms:
            raise StudyError(
                f"{system.name} was reset after {account.name} signed in on it. Retire that account."
            )
        ours = notes.ad_ids or notes.apk  # we have wiped the app, or brought it
        if system.borrowed and not ours and self.pool.package(system.phone):
            raise StudyError(
                f"The app on {system.name} may hold someone's own account. To wipe its data and give the device to "
                f"this study, run `tmobile emulator reset {system.name}`."
            )
        if account.name != PROBE:
            self.pool.claim(system, account.name)

    def _app(self, system: System) -> dict[str, str]:
        package = self.pool.package(system.phone)
        found = self.pool.describe(system.phone, package) if package else {}
        return {
            "app package": package or "none",
            "app version": f"{found.get('versionName')} ({found.get('versionCode')})",
            "app ABI": found.get("primaryCpuAbi", "null"),
            "APK sha256": self.pool.apk.digest if self.pool.apk else "",
        }

    def _settle_app(self, system: System, account: Account) -> str:
        notes, phone = system.notes, system.phone
        if account.created_ms and notes.accepted and (app := self._app(system)) != notes.accepted:
            key, was = next((key, was) for key, was in notes.accepted.items() if was != app[key])
            reason = f"the app has changed ({key} was {was[:24] or 'none'}, is {app[key][:24] or 'none'})"
            # Resuming the account is how a person accepts that.
            if not any(
                it.kind == "resumed" and reason in it.detail for it in self._store.events(account.name)
            ):
                raise NeedsPerson(account.name, reason)
        package = self.pool.install(system)
        if (app := self._app(system)) != notes.accepted:
            paths = [
                line.removeprefix("package:") for line in phone.shell("pm", "path", package).splitlines()
            ]
            notes.accepted = app
            notes.facts = app | {
                "installed base APK sha256": phone.shell("sha256sum", paths[0]).split()[0],
                "device image": phone.getprop("ro.build.fingerprint"),
            }
            system.save()
        return f"{package} {app['app version']}"

    def _route(self, system: System, listener: Listener, held: ExitStack) -> str:
        """The address at which the device finds the proxy, which listens on our loopback only."""
        if not system.borrowed:
            return f"{HOST_LOOPBACK}:{listener.port}"
        port = listener.port
        if tunnel := self.pool.borrowed[system.name].proxy_port:
            relay = Relay(lambda: socket.create_connection(("127.0.0.1", listener.port)), tunnel)
            port = held.enter_context(closing(relay)).port
        system.phone.reverse(port)

        @held.callback
        def remove() -> None:
            with suppress(DeviceError):  # a device that has dropped off adb has lost it already
                system.phone.remove_reverse(port)

        return f"127.0.0.1:{port}"

    def _open_signer(self, system: System, device: Any, pid: int) -> Signer:
        app_abi, own_abi = system.notes.facts["app ABI"], system.phone.abis()[0]
        if self._signing.native and app_abi.startswith("arm") and own_abi.startswith("x86"):
            raise InputError(
                f"{system.name} translates the app's {app_abi} code, where Frida can't reach a native hook. Use "
                "[signing.java], a phone, or an emulator on an arm64 machine."
            )
        return FridaSigner(device, pid, self._hook(system))

    def _hook(self, system: System) -> Signing:
        return self._signing

    def provenance(self) -> dict[str, str]:
        settings, seen = self._settings, defaultdict(set)
        for notes in self.pool.notebook.all():
            for key, value in notes.facts.items() if notes.account else ():
                seen[key].add(value)
        found = {key: ", ".join(sorted(values)) for key, values in seen.items()}
        files = {"pinning script": settings.pinning_script, "frida-server": settings.frida_server}
        found |= {f"{name} sha256": sha256(path) for name, path in files.items() if path}
        found |= {"Frida": frida.__version__, "HTTP/3": "rejected" if settings.block_quic else "allowed"}
        found["time zones"] = ", ".join(f"{key}: {zone}" for key, zone in settings.time_zones.items())
        for package in (self.pool.emulators.profile.image, "emulator") if settings.makes_avds else ():
            found[package.partition(";")[0]] = f"{package}, revision {self.pool.sdk.revision(package)}"
        return {key: value for key, value in found.items() if value}
