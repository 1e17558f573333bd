"""The signed and paced client. It goes through the device's own proxy port, so it is recorded like the app."""

import hashlib
import ssl
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

import httpx
from msgspec.structs import replace

from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.clock import Clock, check
from tiktok_mobile.errors import CaptureError, NeedsPerson, PlatformError
from tiktok_mobile.records import Account, Page
from tiktok_mobile.signing import Signer
from tiktok_mobile.store import Store
from tiktok_mobile.traffic.body import edit_pairs
from tiktok_mobile.traffic.codec import Codec, Refusal
from tiktok_mobile.traffic.exchange import ORIGIN_HEADER, Exchange, Origin, Request, Response
from tiktok_mobile.traffic.identity import is_among
from tiktok_mobile.traffic.times import moved

REQUESTS_PER_SECOND = 2.0
TIMEOUT_SECONDS = 30

# The connection sets these itself.
_TRANSPORT_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "proxy-*", ":*")


class Pace:
    """One account's spacing of requests, which outlasts any one client."""

    def __init__(self, clock: Clock, per_second: float = REQUESTS_PER_SECOND) -> None:
        self.clock = clock
        self.interval_ms = round(1000 / per_second)
        self._next_ms = 0

    def wait(self, not_before_ms: int, stop: threading.Event | None) -> None:
        self.clock.sleep_until(max(self._next_ms, not_before_ms), stop)
        check(stop)

    def sent(self) -> None:
        self._next_ms = self.clock.now_ms() + self.interval_ms


class SignedClient:
    def __init__(self, account: str, codec: Codec, signer: Signer, listener: Listener, pace: Pace) -> None:
        self.pace = pace
        self._account, self._codec, self._signer, self._listener = account, codec, signer, listener
        self._transport = httpx.HTTPTransport(
            proxy=f"http://127.0.0.1:{listener.port}", verify=ssl.create_default_context(cafile=listener.ca)
        )

    def close(self) -> None:
        self._transport.close()

    def sign(self, request: Request, not_before_ms: int = 0, stop: threading.Event | None = None) -> Request:
        """Wait for the account's turn, date the request, and have the app sign it."""
        self.pace.wait(not_before_ms, stop)
        profile, now_ms = self._codec.profile, self.pace.clock.now_ms()
        address, mark, query = request.url.partition("?")
        query = edit_pairs(query, dict.fromkeys(profile.times.sent, moved(lambda _: now_ms)))
        stale = _TRANSPORT_HEADERS + profile.identity.single_use
        headers = [header for header in request.headers if not is_among(header[0], stale)]
        if profile.signing.ticket_header:
            headers.append((profile.signing.ticket_header, str(now_ms)))
        if profile.signing.digest_header and request.body:
            headers.append((profile.signing.digest_header, hashlib.md5(request.body).hexdigest().upper()))
        request = replace(request, url=address + mark + query, headers=tuple(headers))
        added = self._signer.sign(request)
        replaced = {name.lower() for name, _ in added}
        self._listener.check()
        return replace(request, headers=(*(it for it in headers if it[0].lower() not in replaced), *added))

    def send(self, request: Request, origin: Origin) -> tuple[Page | None, Refusal | None]:
        """Send a signed request once. No redirect is followed and nothing is retried."""
        endpoint = self._codec.endpoint(request.path)
        assert endpoint, "only recorded requests are sent, and only known endpoints are recorded"
        # As bytes, since httpx takes only ASCII as text.
        headers = [(name.encode(), value.encode(errors="surrogateescape")) for name, value in request.headers]
        outgoing = httpx.Request(
            request.method,
            request.url,
            headers=[*headers, (ORIGIN_HEADER.encode(), origin.encode())],
            content=request.body,
            extensions={"timeout": httpx.Timeout(TIMEOUT_SECONDS).as_dict()},
        )
        self.pace.sent()
        try:
            incoming = self._transport.handle_request(outgoing)
            body = b"".join(incoming.iter_raw())
            response = Response(tuple(incoming.headers.multi_items()), body, incoming.status_code)
        except httpx.ConnectError:
            return None, Refusal("no connection to the proxy")
        except httpx.TransportError:
            response = None
        page, refusal, _ = self._codec.answer(request, response, endpoint, self.pace.clock.now_ms())
        return page, refusal

    def refused(self, refusal: Refusal, what: str) -> PlatformError | CaptureError:
        """The error for a refusal that ends the work."""
        try:
            self._listener.counts()
        except CaptureError as error:
            return error
        if refusal.trouble:
            return NeedsPerson(self._account, refusal.describe())
        return PlatformError(
            f"The platform didn't take {what} for {self._account}: {refusal.reason}. "
            "Check signing and the identity fields with `tmobile doctor`, then repeat the command to resume."
        )


class Member(Protocol):
    """An account of an open study."""

    @property
    def record(self) -> Account: ...

    @property
    def store(self) -> Store: ...

    @property
    def codec(self) -> Codec: ...

    @property
    def pace(self) -> Pace: ...

    def recording(self) -> Iterator[Exchange]:
        """All its traffic so far."""

    def client(self) -> AbstractContextManager[SignedClient]:
        """With its app running, and parked off the feed."""
