"""A request and its response, as they crossed the wire."""

import re
from collections.abc import Sized
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from tiktok_mobile.errors import DecodeError

MAX_ITEMS = 1000
"""In one response."""

Headers = tuple[tuple[str, str], ...]

Origin = Literal["app", "clone", "fetch", "undo"]
"""Who composed a request: the app itself, or we."""

ORIGIN_HEADER = "x-tmobile-origin"
"""Tells the proxy that a request is ours. It goes no further than the proxy."""

_SANDBOX = re.compile(r"\w+://[^/?#]*\.invalid(?::\d*)?(?:[/?#]|$)", re.IGNORECASE)


def is_simulated(url: str) -> bool:
    """The sandbox's hosts are under `.invalid`, which no real host can be."""
    return bool(_SANDBOX.match(url))


class Message(Struct, frozen=True):
    headers: Headers = ()
    body: bytes = b""
    """Still compressed, if it was."""

    def header(self, name: str) -> str:
        """The first value of a header, given in lower case."""
        for key, value in self.headers:
            if key.lower() == name:
                return value
        return ""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}, {len(self.body)} bytes>"  # never a token, even in a traceback


class Request(Message, frozen=True):
    method: str = "POST"
    url: str = ""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def query(self) -> str:
        return self.url.partition("?")[2]

    @property
    def simulated(self) -> bool:
        return is_simulated(self.url)


class Response(Message, frozen=True):
    status: int = 200


class Exchange(Struct, frozen=True):
    id: str
    request: Request
    response: Response | None
    at_ms: int
    """By the recording machine's clock."""
    origin: Origin = "app"


def check_length(items: Sized) -> None:
    if len(items) > MAX_ITEMS:
        raise DecodeError(
            f"A response is over the limit of {MAX_ITEMS:,} items. Check that it is the platform's."
        )
