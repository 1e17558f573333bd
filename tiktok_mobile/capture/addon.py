"""Keeps the app's API flows, streams everything else past, and hands on what it decodes."""

import base64
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from mitmproxy import connection, http, tls

from tiktok_mobile.store.captures import FlowFile, from_flow
from tiktok_mobile.traffic.codec import Codec, Decoded
from tiktok_mobile.traffic.exchange import ORIGIN_HEADER


@dataclass
class Tap:
    """One device's listening port."""

    file: FlowFile
    deliver: Callable[[Decoded], None]
    upstream_login: str = field(default="", repr=False)
    counts: Counter[str] = field(default_factory=Counter)
    """connections, tls_refused, upstream_failed, requests and kept: how far the device's traffic gets."""


class Recorder:
    def __init__(
        self, codec: Codec, tap_at: Callable[[int], Tap | None], fail: Callable[[str], None]
    ) -> None:
        self._codec, self._tap_at, self._fail = codec, tap_at, fail
        self._failed = False

    def _tap(self, client: connection.Client) -> Tap | None:
        return self._tap_at(client.sockname[1])

    def _count(self, client: connection.Client, what: str) -> None:
        if tap := self._tap(client):
            tap.counts[what] += 1

    def client_connected(self, client: connection.Client) -> None:
        self._count(client, "connections")

    def tls_failed_client(self, data: tls.TlsData) -> None:
        self._count(data.context.client, "tls_refused")

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        if (tap := self._tap(flow.client_conn)) and tap.upstream_login:
            flow.request.headers["Proxy-Authorization"] = b"Basic " + base64.b64encode(
                tap.upstream_login.encode()
            )

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        self._count(flow.client_conn, "requests")
        origin = flow.request.headers.pop(ORIGIN_HEADER, "app")
        if self._failed or not self._tap(flow.client_conn):
            flow.kill()  # it would pass unrecorded
        elif self._codec.endpoint(flow.request.path):
            flow.metadata[ORIGIN_HEADER] = origin
        else:
            flow.request.stream = True

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response and ORIGIN_HEADER not in flow.metadata:
            flow.response.stream = True

    def response(self, flow: http.HTTPFlow) -> None:
        """The flow is on disk, and its videos are on their way to the runner, before the app has them."""
        if ORIGIN_HEADER not in flow.metadata or not (tap := self._tap(flow.client_conn)):
            return
        exchange = from_flow(flow)
        del flow.metadata[ORIGIN_HEADER]  # a flow that fails after its response is still kept only once
        try:
            tap.file.add(exchange)
        except OSError as error:
            self._failed = True
            if flow.killable:
                flow.kill()
            self._fail(
                f"Can't write the capture: {error.strerror}. Free some space, then repeat the command."
            )
            return
        tap.counts["kept"] += 1
        # Whoever sent a request of ours has its answer already.
        if exchange.origin == "app" and (decoded := self._codec.decode(exchange)):
            tap.deliver(decoded)

    def error(self, flow: http.HTTPFlow) -> None:
        """A request without an answer may still have reached the platform, so it is kept too."""
        self._count(flow.client_conn, "upstream_failed")
        if flow.response and flow.response.raw_content is None:
            flow.response = None
        self.response(flow)
