"""The study's handle on the proxy's process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tiktok_mobile.child import Child
from tiktok_mobile.errors import CaptureError, TmobileError
from tiktok_mobile.profile import Profile
from tiktok_mobile.traffic.codec import Decoded

_decode_event = msgspec.json.Decoder(tuple[str, Decoded]).decode


@dataclass(frozen=True)
class Listener:
    """One device's port on 127.0.0.1."""

    port: int
    ca: Path
    """The certificate that the device has to trust."""
    _child: Child

    def counts(self) -> dict[str, int]:
        """How far the device's traffic has got. Once this returns, all that passed has been delivered."""
        counts: dict[str, int] = self._child.call("counts", port=self.port)
        return counts

    def check(self) -> None:
        """Raise if the proxy has stopped. It costs nothing."""
        if self._child.failure:
            raise self._child.failure


class Proxy:
    def __init__(self, study: Path, profile: Profile, upstream_ca: Path | None = None) -> None:
        """`upstream_ca` replaces the public roots by which the platform's certificate is checked."""
        self._folder = study / "proxy"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._receivers: dict[str, Callable[[Decoded], None]] = {}
        log = study / "logs" / "proxy.log"
        self._child = Child(
            f"{__package__}.process", log, error=CaptureError, name="The proxy", on_event=self._deliver
        )
        settings = profile.model_dump_json(by_alias=True)
        self._started = self._child.send(
            "start", profile=settings, folder=self._folder, upstream_ca=upstream_ca
        )

    def _deliver(self, event: msgspec.Raw) -> None:
        account, decoded = _decode_event(event)
        self._receivers[account](decoded)

    @contextmanager
    def listen(
        self, account: str, path: Path, upstream: str | None, receive: Callable[[Decoded], None]
    ) -> Iterator[Listener]:
        """Record a device to `path`, sending its traffic on through the `upstream` proxy if there is one."""
        self._child.wait(self._started)
        self._receivers[account] = receive
        port = self._child.call("listen", account=account, path=path, upstream=upstream)
        try:
            yield Listener(port, self._folder / "mitmproxy-ca-cert.pem", self._child)
        finally:
            with suppress(TmobileError):  # a proxy that has died has no port left to close
                self._child.call("close", port=port)
                del self._receivers[account]

    def close(self) -> None:
        self._child.close()
