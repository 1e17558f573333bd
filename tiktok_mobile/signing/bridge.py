"""Has the app sign a request, through our agent or a researcher's adapter."""

from typing import Any

from tiktok_mobile.errors import InputError, SigningError
from tiktok_mobile.files import shipped
from tiktok_mobile.profile import Signing
from tiktok_mobile.signing.scripts import ATTACH_FIX, load_script
from tiktok_mobile.traffic.exchange import Headers, Request


def require_hook(signing: Signing) -> None:
    if not (signing.native or signing.java or signing.adapter):
        raise InputError(
            "Cloning and fetching need the app to sign, and the app profile doesn't say where it does. "
            "Add [signing.native], [signing.java] or signing.adapter: see docs/profiles.md."
        )


class FridaSigner:
    def __init__(self, device: Any, pid: int, signing: Signing, fix: str = ATTACH_FIX) -> None:
        """`device` is the Frida device that runs the process."""
        require_hook(signing)
        path = signing.adapter or shipped("frida_scripts") / "sign.js"
        self._script = load_script(device, pid, path, fix)
        hook = signing.model_dump(mode="json", include={"native", "java"})
        if hook["native"] and hook["native"]["offset"] is not None:
            hook["native"]["offset"] = hex(hook["native"]["offset"])  # JavaScript's numbers stop at 53 bits
        # The others sign its digest, and hex would double what crosses to the device.
        self._sends_body = signing.adapter is not None or bool(
            signing.java and "body" in signing.java.arguments
        )
        try:
            if not signing.adapter:
                self._script.call("configure", hook)
        except BaseException:
            self.close()
            raise

    def sign(self, request: Request) -> Headers:
        body = request.body.hex() if self._sends_body else ""
        added = self._script.call(
            "sign", {"method": request.method, "url": request.url, "headers": request.headers, "body": body}
        )
        if not (
            isinstance(added, dict) and added and all(isinstance(value, str) for value in added.values())
        ):
            raise SigningError(
                "The signing hook returned no headers. Check [signing] in the app profile; "
                "an adapter's sign() returns an object of header names and strings."
            )
        return tuple(added.items())

    def close(self) -> None:
        self._script.close()
