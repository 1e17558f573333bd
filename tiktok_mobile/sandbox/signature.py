"""The sandbox app's signature: an HMAC of our own making, and nothing like the real app's."""

import hmac
from collections.abc import Iterable

Headers = Iterable[tuple[str, str]]

COVERED = ("cookie", "x-ss-stub")


def sign(key: str, url: str, headers: Headers, at_seconds: int) -> list[tuple[str, str]]:
    named = {name.lower(): value for name, value in headers}
    message = "\n".join([url, str(at_seconds), *(named.get(name, "") for name in COVERED)])
    digest = hmac.digest(key.encode(), message.encode(), "sha256")
    return [("X-Khronos", str(at_seconds)), ("X-Gorgon", digest.hex())]
