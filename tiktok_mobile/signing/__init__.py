"""The app signs. We only carry requests to it, and its headers back."""

from typing import Protocol

from tiktok_mobile.traffic.exchange import Headers, Request


class Signer(Protocol):
    def sign(self, request: Request) -> Headers:
        """The headers that the app would add to this request."""

    def close(self) -> None: ...
