"""The phones that a study's settings name: as a fleet for its accounts, and one by one for a person."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from tiktok_mobile.android.fleet import Fleet
from tiktok_mobile.android.settings import MAX_DEVICES, AndroidSettings
from tiktok_mobile.errors import DeviceError, InputError, StudyError
from tiktok_mobile.experiment.parallel import together
from tiktok_mobile.records import Account
from tiktok_mobile.store import Store
from tiktok_mobile.study.driver import to_stderr
from tiktok_mobile.study.settings import Settings, load_settings

if TYPE_CHECKING:
    from tiktok_mobile.android.pool import Pool
    from tiktok_mobile.study.study import Study


def open_pool(folder: Path, settings: Settings, tell: Callable[[str], None]) -> "Pool":
    """It raises if the SDK, or a file that the settings name, is missing."""
    from tiktok_mobile.android.pool import Pool

    android = settings.android or AndroidSettings()
    return Pool(folder, android, settings.load_profile().packages, settings.rehearsal, tell)


def open_fleet(study: "Study") -> Fleet:
    settings, profile = study.settings, study.codec.profile
    if settings.sandboxed:
        from tiktok_mobile.sandbox.fleet import SandboxFleet

        return SandboxFleet(study.sandbox, profile)
    if settings.android is None:
        raise InputError(
            "This study has only the website. Use --client web, or add [android] to its tmobile.toml."
        )
    pool = open_pool(study.folder, settings, lambda message: study.tell(message))
    if settings.rehearsal:
        from tiktok_mobile.sandbox.rehearsal import RehearsalFleet

        return RehearsalFleet(study.store, pool, profile.signing, study.sandbox)
    from tiktok_mobile.android.device_fleet import DeviceFleet

    return DeviceFleet(study.store, pool, profile.signing, settings.proxy_for)


class Device(Struct, frozen=True):
    name: str
    kind: str
    """`AVD` or `borrowed`."""
    state: str
    serial: str | None
    account: str | None
    simulated: bool


class Devices:
    """A study's emulators and phones. An experiment creates, starts and stops those that it needs by itself."""

    def __init__(
        self, folder: str | PathLike[str] = "study", tell: Callable[[str], None] = to_stderr
    ) -> None:
        self._folder = Path(folder)
        self._settings = load_settings(self._folder)
        self._pool = open_pool(self._folder, self._settings, tell)
        self._emulators = self._pool.emulators

    @contextmanager
    def _idle(self) -> Iterator[Sequence[Account]]:
        """The study's accounts, under its writer's lock, so that no running experiment loses a device."""
        with Store(self._folder, write=True) if Store.exists(self._folder) else nullcontext() as store:
            yield store.accounts() if store else []

    def _each(self, work: Callable[[str], None], names: Sequence[str]) -> Sequence[Device]:
        for name in names:
            self._pool.require(name)
        together(work, [*dict.fromkeys(names)], threading.Event(), MAX_DEVICES)
        return [self._describe(name) for name in dict.fromkeys(names)]

    def _describe(self, name: str) -> Device:
        if borrowed := self._pool.borrowed.get(name):
            kind, serial = "borrowed", borrowed.serial
            try:
                state = self._pool.state(name)
            except DeviceError:
                state = "no adb server"
        elif running := self._emulators.running(name):
            kind, serial, state = "AVD", running.serial, "running"
        else:
            kind, serial, state = "AVD", "", "stopped"
        account = self._pool.notebook[name].account
        return Device(name, kind, state, serial or None, account or None, self._settings.rehearsal)

    def list(self) -> Sequence[Device]:
        return [self._describe(name) for name in self._pool.names()]

    def create(self, *names: str, count: int = 1) -> Sequence[Device]:
        """AVDs with those names, or else `count` numbered ones. New accounts take them first."""
        numbered = (f"phone-{number}" for number in range(1, len(self._emulators.names()) + count + 1))
        names = names or tuple(name for name in numbered if not self._emulators.is_taken(name))[:count]
        with self._idle():
            for name in names:
                self._emulators.create(name)
        return [self._describe(name) for name in names]

    def start(self, *names: str) -> Sequence[Device]:
        """Boot AVDs together, by default all, and give the app to those that lack it. They run until `stop`."""
        if not (names := names or tuple(self._emulators.names())):
            raise StudyError("The study has no AVD. Make one with `tmobile emulator create`.")
        stopped = {it for it in names if it in self._emulators.names() and not self._emulators.running(it)}
        if len(stopped) > (room := len(self._emulators.free_ports())):
            raise StudyError(
                f"That would start {len(stopped)} emulators, and there is room for {room}. Name fewer, or stop some."
            )
        with self._idle():
            return self._each(self._pool.start, names)

    def stop(self, *names: str) -> Sequence[Device]:
        """Stop the AVDs that the study started, and put back any settings that a borrowed device was left with."""
        with self._idle():
            return self._each(self._pool.stop, names or self._pool.names())

    def reset(self, *names: str) -> Sequence[Device]:
        """Clear the app's data and reset the advertising ID, which frees a device for a new account."""
        with self._idle() as accounts:
            for account in accounts:
                if account.device in names and account.created_ms and not account.retired:
                    raise StudyError(
                        f"{account.name} is signed in on {account.device}, and a reset would lose that. "
                        f"Give it up first with `tmobile account retire {account.name}`."
                    )
            for name in names:
                self._pool.require(name)
            for name in names:  # in turn, since each ID is compared with the others
                with self._pool.open(name) as system:
                    self._pool.reset(system)
        return [self._describe(name) for name in names]
