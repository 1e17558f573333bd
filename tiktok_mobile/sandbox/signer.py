"""The process that holds each sandbox app's signing function, as native code that Frida can call."""

import ctypes
import sys
from pathlib import Path
from typing import Any

from tiktok_mobile.child import Parent, vanish
from tiktok_mobile.sandbox.clock import open_clock
from tiktok_mobile.sandbox.signature import sign

Native = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)
PR_SET_PTRACER, ANY_PROCESS = 0x59616D61, ctypes.c_ulong(-1)


class Functions:
    def __init__(self) -> None:
        self._native: dict[str, Any] = {}

    def load(self, folder: str, device: str, key: str, virtual: bool) -> int:
        """The address of `char *sign(const char *url, const char *headers)` for one device."""
        clock, result = open_clock(Path(folder), device, virtual), ctypes.create_string_buffer(256)

        def native(url: bytes, headers: bytes) -> int:
            lines = headers.decode().split("\r\n")
            added = sign(key, url.decode(), zip(lines[::2], lines[1::2], strict=True), clock.now_ms() // 1000)
            result.value = "\r\n".join(part for header in added for part in header).encode()
            return ctypes.addressof(result)

        function = self._native.setdefault(device, Native(native))
        return ctypes.cast(function, ctypes.c_void_p).value or 0

    def call(self, device: str, url: str, headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """The same function, for a host that forbids attaching."""
        joined = "\r\n".join(part for header in headers for part in header)
        lines = ctypes.string_at(self._native[device](url.encode(), joined.encode())).decode().split("\r\n")
        return list(zip(lines[::2], lines[1::2], strict=True))


if __name__ == "__main__":
    if sys.platform == "linux":  # Yama otherwise lets only this process's ancestors attach
        ctypes.CDLL(None).prctl(PR_SET_PTRACER, ANY_PROCESS, 0, 0, 0)
    functions = Functions()
    Parent().serve({"load": functions.load, "call": functions.call})
    vanish()
