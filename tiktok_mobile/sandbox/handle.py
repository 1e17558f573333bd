"""A simulated study's handle on the sandbox's processes."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tiktok_mobile.child import Child
from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import SigningError, StudyError, TmobileError
from tiktok_mobile.files import sha256
from tiktok_mobile.profile import NativeHook, Signing
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.clock import open_clock
from tiktok_mobile.sandbox.settings import SandboxSettings
from tiktok_mobile.sandbox.worlds import Truth, load_world
from tiktok_mobile.store import Store

if TYPE_CHECKING:
    from tiktok_mobile.signing.scripts import Script

ATTACH_FIX = (
    'If this host forbids attaching, put signer = "direct" under [sandbox] in the study\'s tmobile.toml.'
)


def hooked(signing: Signing, address: int) -> Signing:
    return signing.model_copy(update={"native": NativeHook(offset=address), "java": None, "adapter": None})


def through_gateway(account: Account, port: int) -> str:
    login = f"{account.region}:sandbox@" if account.region else ""
    return f"http://{login}127.0.0.1:{port}"


class Sandbox:
    """Its processes start when they are first needed."""

    def __init__(self, store: Store, settings: SandboxSettings) -> None:
        self._store, self.settings = store, settings
        self.folder = (store.folder / "sandbox").absolute()
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.virtual = settings.clock == "virtual"
        self._lock = threading.Lock()
        self._children: dict[str, Child] = {}
        self._resident: Script | None = None
        self._ports: dict[str, int] = {}

    def _child(self, module: str, name: str, error: type[TmobileError]) -> Child:
        with self._lock:
            if module not in self._children:
                log = self._store.folder / "logs" / f"sandbox-{module}.log"
                self._children[module] = Child(f"tiktok_mobile.sandbox.{module}", log, error=error, name=name)
            return self._children[module]

    @property
    def ports(self) -> dict[str, int]:
        """Of the adb server, the gateway and the site."""
        host = self._child("host", "The sandbox", StudyError)
        with self._lock:
            if not self._ports:
                self._ports = host.call(
                    "start", folder=self.folder, virtual=self.virtual, faults=self.settings.faults
                )
            return self._ports

    @contextmanager
    def connected(self, operation: str, account: Account, **arguments: object) -> Iterator[str]:
        """Have the platform expect an account's phone (`plug`) or browser (`visit`), and yield the account's key."""
        _ = self.ports  # so that it has started
        host, device = self._children["host"], account.device
        key = host.call(operation, device=device, truth=self.truth(account.name), **arguments)
        try:
            yield key
        finally:
            with suppress(TmobileError):
                host.call("leave", device=device)

    def site_proxy(self, account: Account) -> str:
        return through_gateway(account, self.ports["site with login" if account.region else "site"])

    @property
    def signer(self) -> Child:
        return self._child("signer", "The signer", SigningError)

    def load_signer(self, device: str, key: str, signing: Signing) -> Signing:
        """Put a device's signing function in the signer's process, and return the hook that reaches it."""
        address = self.signer.call("load", folder=self.folder, device=device, key=key, virtual=self.virtual)
        return hooked(signing, address)

    def choose(self, world: str, seed: int, catalogue: Path | None) -> dict[str, str]:
        """Set what accounts are like from now on, and return that as provenance."""
        from tiktok_mobile.sandbox.catalogue import load_catalogue

        load_world(world)
        provenance, kept = {"world": world}, None
        if catalogue:
            load_catalogue(catalogue)
            provenance["catalogue sha256"] = digest = sha256(catalogue)
            kept = f"catalogue-{digest[:16]}{''.join(catalogue.suffixes[-2:])}"
            Path(shutil.copyfile(catalogue, self.folder / "catalogue.new")).replace(self.folder / kept)
        self._store.set_meta(
            "truth", msgspec.json.encode({"world": world, "seed": seed, "catalogue": kept}).decode()
        )
        return provenance

    def truth(self, account: str) -> Truth:
        chosen = msgspec.json.decode(self._store.meta("truth") or '{"seed": 1}')
        return Truth(**chosen | {"seed": f"{chosen['seed']}/{account}"})

    def clock(self, account: Account) -> Clock:
        return open_clock(self.folder, account.device or account.name, self.virtual)

    def frida_device(self) -> Any:
        """Every phone's signer is in one process. Frida stays in it, since leaving and returning at once can hang."""
        import frida

        from tiktok_mobile.signing.scripts import Script

        device, pid = frida.get_local_device(), self.signer.process.pid
        with self._lock:
            self._resident = self._resident or Script(device, pid, "", "an empty script", ATTACH_FIX)
        return device

    def close(self) -> None:
        if self._resident:
            self._resident.close()
        for child in self._children.values():
            child.close()
