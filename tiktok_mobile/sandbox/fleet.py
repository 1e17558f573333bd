"""The fleet of a sandbox study, whose phones need no SDK and no person."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tiktok_mobile.android.adb import AdbServer, Phone
from tiktok_mobile.android.fleet import PROBE, Ready, Step, unwatched
from tiktok_mobile.android.settings import MAX_DEVICES
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.child import Child
from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Profile
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.gateway import certificate
from tiktok_mobile.sandbox.handle import ATTACH_FIX, Sandbox, through_gateway
from tiktok_mobile.signing import Signer
from tiktok_mobile.traffic.exchange import Headers, Request


class DirectSigner:
    def __init__(self, process: Child, device: str) -> None:
        self._process, self._device = process, device

    def sign(self, request: Request) -> Headers:
        added = self._process.call("call", device=self._device, url=request.url, headers=request.headers)
        return tuple((name, value) for name, value in added)

    def close(self) -> None:
        pass


class SandboxFleet:
    """A new phone for each account, which comes with the app installed and a stand-in person signed up."""

    needs_person = False

    def __init__(self, sandbox: Sandbox, profile: Profile) -> None:
        self._sandbox, self._profile = sandbox, profile
        self.clock = sandbox.clock
        self.upstream_ca: Path | None = certificate(sandbox.folder)

    def upstream(self, account: Account) -> str:
        return through_gateway(account, self._sandbox.ports["gateway"])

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
        sandbox, device = self._sandbox, account.device or ""
        setup = {"proxy_port": listener.port, "ca": listener.ca.read_text(), "language": account.language}
        with (
            sandbox.connected("plug", account, **setup) as key,
            closing(Phone(AdbServer("127.0.0.1", sandbox.ports["adb"]), device)) as phone,
        ):
            step("device", lambda: "a sandbox phone")
            yield Ready(phone, self._profile.packages[0], lambda _: self._open_signer(device, key))

    def _open_signer(self, device: str, key: str) -> Signer:
        sandbox = self._sandbox
        signing = sandbox.load_signer(device, key, self._profile.signing)
        if sandbox.settings.signer == "direct":
            return DirectSigner(sandbox.signer, device)
        from tiktok_mobile.signing.bridge import FridaSigner

        return FridaSigner(sandbox.frida_device(), sandbox.signer.process.pid, signing, ATTACH_FIX)

    def provenance(self) -> dict[str, str]:
        return {"devices": f"sandbox phones on the {self._sandbox.settings.clock} clock"}
