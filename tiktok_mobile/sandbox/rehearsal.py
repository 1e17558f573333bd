"""A real study's fleet on the stand-in SDK. It differs only in what lies beyond the device: platform and Frida."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.android.device_fleet import DeviceFleet
from tiktok_mobile.android.fleet import Ready, Step, unwatched
from tiktok_mobile.android.pool import Pool
from tiktok_mobile.android.system import System
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import StudyError
from tiktok_mobile.profile import Signing
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.accounts import Disk, Registration
from tiktok_mobile.sandbox.gateway import certificate
from tiktok_mobile.sandbox.handle import Sandbox, hooked, through_gateway
from tiktok_mobile.sandbox.sdk.handset import Stage, Storage
from tiktok_mobile.sandbox.sdk.server import GATEWAY_FILE
from tiktok_mobile.store import Store


class StandInFrida:
    """Frida's device for a sandbox phone. Scripts really run, in the process that holds the app's signer."""

    def __init__(self, phone: Phone, sandbox: Sandbox) -> None:
        self._phone, self._sandbox = phone, sandbox

    def spawn(self, package: str) -> int:
        return int(self._phone.shell("frida", "spawn", package))

    def attach(self, pid: int) -> Any:
        signer = self._sandbox.signer
        # Any answer shows that it has started. Attaching before that can crash it.
        signer.call("load", folder=self._sandbox.folder, device="", key="", virtual=False)
        return self._sandbox.frida_device().attach(signer.process.pid)

    def resume(self, pid: int) -> None:
        self._phone.shell("frida", "resume")

    def kill(self, pid: int) -> None:
        self._phone.shell("frida", "kill")


def _own_name(device: str | None) -> str:
    """A stand-in phone doesn't know through which server it is reached."""
    return (device or "").partition("@")[0]


class RehearsalFleet(DeviceFleet):
    def __init__(self, store: Store, pool: Pool, signing: Signing, sandbox: Sandbox) -> None:
        super().__init__(store, pool, hooked(signing, 0), self._gateway, self._frida)
        self._sandbox, self._disk = sandbox, Disk(sandbox.folder)
        self.upstream_ca = certificate(sandbox.folder)

    def _gateway(self, account: Account) -> str:
        """The platform lives in the stand-in adb server, which outlasts a command as the emulators do."""
        self.pool.sdk.server()
        if not (path := self._sandbox.folder / GATEWAY_FILE).exists():
            raise StudyError(
                "A rehearsal needs its own stand-in SDK, and this adb server is another. Make one in a new folder "
                "with `tmobile init --rehearse`, or take `rehearsal` out of a study that has no data yet."
            )
        return through_gateway(account, int(path.read_text()))

    @contextmanager
    def _frida(self, phone: Phone, port: int) -> Iterator[StandInFrida]:
        yield StandInFrida(phone, self._sandbox)

    def clock(self, account: Account) -> Clock:
        return self._sandbox.clock(Account(account.name, device=_own_name(account.device)))

    @contextmanager
    def run(self, account: Account, listener: Listener, step: Step = unwatched) -> Iterator[Ready]:
        sandbox = self._sandbox
        stage = Stage(sandbox.truth(account.name), sandbox.virtual, sandbox.settings.faults)
        self._disk.save(_own_name(account.device), stage)
        with super().run(account, listener, step) as ready:
            yield ready

    def _hook(self, system: System) -> Signing:
        [storage] = self._disk.load(Storage, device := _own_name(system.name))
        [registration] = self._disk.load(Registration, storage.account)
        return self._sandbox.load_signer(device, registration.key, self._signing)

    def provenance(self) -> dict[str, str]:
        return {"devices": "a rehearsal on the stand-in SDK"} | super().provenance()
