"""The sandbox's process: the platform, its website, and the phones behind one adb server."""

from pathlib import Path
from typing import Any

import msgspec

from tiktok_mobile.child import Parent
from tiktok_mobile.sandbox.adb_server import AdbServer
from tiktok_mobile.sandbox.clock import open_clock
from tiktok_mobile.sandbox.faults import Fault
from tiktok_mobile.sandbox.gateway import Gateway
from tiktok_mobile.sandbox.phone import CA_FOLDER, Phone
from tiktok_mobile.sandbox.platform import Platform
from tiktok_mobile.sandbox.site import SITE_HOST, Site
from tiktok_mobile.sandbox.worlds import Truth


class Host:
    def start(self, folder: str, virtual: bool, faults: dict[Fault, float]) -> dict[str, int]:
        self._folder, self._virtual, self._faults = Path(folder), virtual, faults
        self._files: dict[str, bytes] = {}
        """The phones share one disk, so that uiautomator2 pushes its server only once."""
        self.platform = Platform(self._folder)
        self.adb = AdbServer()
        self.site = Site(self.platform, virtual, faults)
        site = {SITE_HOST: self.site.handle}
        return {
            "adb": self.adb.port,
            "gateway": Gateway(self._folder, self.platform.sites).port,
            "site": Gateway(self._folder, site).port,
            "site with login": Gateway(self._folder, site, asks_login=True).port,
        }

    def plug(self, device: str, truth: dict[str, Any], proxy_port: int, ca: str, language: str) -> str:
        """Switch on a phone that is already set up for the proxy, and return its app's signing key."""
        self.leave(device)
        clock = open_clock(self._folder, device, self._virtual)
        phone = Phone(device, self.platform, clock, msgspec.convert(truth, Truth), self._faults)
        phone.settings["global http_proxy"] = f"10.0.2.2:{proxy_port}"
        phone.files = self._files
        phone.files[f"{CA_FOLDER}/proxy.0"] = ca.encode()
        phone.properties["persist.sys.locale"] = language or "en-US"
        self.adb.phones[device] = phone
        return phone.registration.key

    def visit(self, device: str, truth: dict[str, Any]) -> str:
        """Expect a browser, and return its person's password."""
        clock = open_clock(self._folder, device, self._virtual)
        return self.site.visit(device, msgspec.convert(truth, Truth), clock)

    def leave(self, device: str) -> None:
        """Switch a phone off, or forget a browser."""
        if phone := self.adb.phones.pop(device, None):
            phone.power_off()
        self.site.leave(device)


def main() -> None:
    host = Host()
    operations = (host.start, host.plug, host.visit, host.leave)
    Parent().serve({operation.__name__: operation for operation in operations})
    for device in list(host.adb.phones):
        host.leave(device)


if __name__ == "__main__":
    main()
