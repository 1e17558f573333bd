"""The sandbox app's network: signed TLS requests through the phone's proxy, one after another."""

import hashlib
import http.client
import ssl
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol
from urllib.parse import urlencode

from tiktok_mobile.clock import Clock
from tiktok_mobile.sandbox.accounts import Registration
from tiktok_mobile.sandbox.signature import sign
from tiktok_mobile.traffic.exchange import Headers, Response

FORM = (("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8"),)


class System(Protocol):
    """What the app reads from its phone."""

    @property
    def clock(self) -> Clock: ...

    @property
    def language(self) -> str: ...

    def proxy_port(self) -> int | None:
        """A port on the host's loopback. The app reaches nothing else."""

    def trusted(self) -> str:
        """The certificates that the app accepts, as PEM."""


class Uplink:
    def __init__(self, system: System, registration: Registration) -> None:
        self._system, self._registration = system, registration
        self._connections: dict[str, http.client.HTTPSConnection] = {}
        self._tls: ssl.SSLContext | None = None
        # On the real clock, requests go in the background. Virtual time must not move while one is under way.
        self._worker = None if system.clock.patience(0) is None else ThreadPoolExecutor(1)

    def later(self, job: Callable[[], None]) -> Future[None]:
        if self._worker:
            return self._worker.submit(job)
        job()
        done: Future[None] = Future()
        done.set_result(None)
        return done

    def send(
        self, host: str, path: str, body: bytes = b"", headers: Headers = FORM, **query: str
    ) -> Response | None:
        """None if no answer came."""
        registration, now_ms = self._registration, self._system.clock.now_ms()
        common = {name: registration.identifiers[name] for name in ("device_id", "iid", "openudid", "cdid")}
        moment = {"aid": 1233, "language": self._system.language, "ts": now_ms // 1000, "_rticket": now_ms}
        target = f"{path}?{urlencode(query | common | moment)}"
        sent = [
            *headers,
            ("User-Agent", "tiktok-mobile sandbox app"),
            ("Cookie", f"sessionid={registration.session}; install_id={registration.identifiers['iid']}"),
            ("X-Tt-Token", registration.token),
            ("X-SS-REQ-TICKET", str(now_ms)),
        ]
        if body:
            sent.append(("X-SS-STUB", hashlib.md5(body).hexdigest().upper()))
        sent += sign(registration.key, f"https://{host}{target}", sent, now_ms // 1000)
        try:
            connection = self._connections.get(host) or self._connect(host)
            connection.request("POST" if body else "GET", target, body or None, dict(sent))
            answer = connection.getresponse()
            return Response(tuple(answer.getheaders()), answer.read(), answer.status)
        except (OSError, http.client.HTTPException):
            self._disconnect()
            return None

    def _connect(self, host: str) -> http.client.HTTPSConnection:
        if (port := self._system.proxy_port()) is None:
            raise ConnectionError
        if self._tls is None:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            if trusted := self._system.trusted():
                self._tls.load_verify_locations(cadata=trusted)
        connection = self._connections[host] = http.client.HTTPSConnection(
            "127.0.0.1", port, context=self._tls, timeout=20
        )
        connection.set_tunnel(host)
        return connection

    def _disconnect(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def close(self) -> None:
        if self._worker:
            self._worker.shutdown()
        self._disconnect()
