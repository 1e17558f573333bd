"""A sandbox study's handle on the sandbox's processes."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tiktok_mobile.android.adb import AdbServer, Phone
from tiktok_mobile.android.fleet import PROBE, Ready, Step, unwatched
from tiktok_mobile.android.settings import MAX_DEVICES
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.child import Child
from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import InputError, SigningError, StudyError, TmobileError
from tiktok_mobile.files import sha256
from tiktok_mobile.profile import NativeHook, Profile, Signing
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.clock import open_clock
from tiktok_mobile.sandbox.gateway import certificate
from tiktok_mobile.signing import Signer
from tiktok_mobile.store import Store
from tiktok_mobile.study.settings import SandboxSettings
from tiktok_mobile.traffic.exchange import Headers, Request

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
    def host(self) -> Child:
        host = self._child("host", "The sandbox", StudyError)
        with self._lock:
            if not self._ports:
                self._ports = host.call(
                    "start", folder=self.folder, virtual=self.virtual, faults=self.settings.faults
                )
        return host

    @property
    def signer(self) -> Child:
        return self._child("signer", "The signer", SigningError)

    def load_signer(self, device: str, key: str, signing: Signing) -> Signing:
        """Put a device's signing function in the signer's process, and return the hook that reaches it."""
        address = self.signer.call("load", folder=self.folder, device=device, key=key, virtual=self.virtual)
        return hooked(signing, address)

    def port(self, name: str) -> int:
        return self._ports[name] if self.host else 0

    def choose(self, world: str, seed: int, catalogue: Path | None) -> dict[str, str]:
        """Set what accounts are like from now on, and return that as provenance."""
        from tiktok_mobile.sandbox.catalogue import load_catalogue
        from tiktok_mobile.sandbox.worlds import load_world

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

    def truth(self, account: str) -> dict[str, Any]:
        chosen: dict[str, Any] = msgspec.json.decode(self._store.meta("truth") or '{"seed": 1}')
        return chosen | {"seed": f"{chosen['seed']}/{account}"}

    def upstream(self, account: Account) -> str:
        return through_gateway(account, self.port("gateway"))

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


class DirectSigner:
    def __init__(self, process: Child, device: str) -> None:
        self._process, self._device = process, device

    def sign(self, request: Request) -> Headers:
        return tuple(
            map(
                tuple,
                self._process.call("call", device=self._device, url=request.url, headers=request.headers),
            )
        )

    def close(self) -> None:
        pass


class SandboxFleet:
    """A new phone for each account, which comes with the app installed and a stand-in person signed up."""

    needs_person = False

    def __init__(self, sandbox: Sandbox, profile: Profile) -> None:
        self._sandbox, self._profile = sandbox, profile
        self.upstream, self.clock = sandbox.upstream, sandbox.clock
        self.upstream_ca: Path | None = certificate(sandbox.folder)

    def check(self, new: int, at_once: int, signs: bool) -> None:
        if at_once > MAX_DEVICES:
            raise InputError(
                f"A phase has {at_once} app accounts, and at most {MAX_DEVICES} run at once. Use fewer roles."
            )

    def provide(self, name: str) -> str:
        return f"sandbox-{name}"

    def probe(self) -> str:
        return self.provide(PROBE)

    @contextmanager
    def run(self, account: Account, listener: Listener, step: Step = unwatched) -> Iterator[Ready]:
        host, device = self._sandbox.host, account.device or ""
        key = host.call(
            "plug",
            device=device,
            truth=self._sandbox.truth(account.name),
            proxy_port=listener.port,
            ca=listener.ca.read_text(),
            language=account.language,
        )
        try:
            with closing(Phone(AdbServer("127.0.0.1", self._sandbox.port("adb")), device)) as phone:
                step("device", lambda: "a sandbox phone")
                yield Ready(phone, self._profile.packages[0], lambda _: self._open_signer(device, key))
        finally:
            with suppress(TmobileError):
                host.call("unplug", device=device)

    def _open_signer(self, device: str, key: str) -> Signer:
        sandbox = self._sandbox
        signing = sandbox.load_signer(device, key, self._profile.signing)
        if sandbox.settings.signer == "direct":
            return DirectSigner(sandbox.signer, device)
        from tiktok_mobile.signing.bridge import FridaSigner

        return FridaSigner(sandbox.frida_device(), sandbox.signer.process.pid, signing, ATTACH_FIX)

    def provenance(self) -> dict[str, str]:
        return {"devices": f"sandbox phones on the {self._sandbox.settings.clock} clock"}
