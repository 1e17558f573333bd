"""Captures on disk: mitmproxy flow files, which we write, and HAR, which we only read."""

import base64
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import urlsplit

from mitmproxy.version import FLOW_FORMAT_VERSION

from tiktok_mobile.errors import DecodeError
from tiktok_mobile.files import read_text
from tiktok_mobile.store import tnetstrings
from tiktok_mobile.traffic.exchange import ORIGIN_HEADER, Exchange, Headers, Request, Response

if TYPE_CHECKING:
    from mitmproxy import http

PORTS = {"http": 80, "https": 443}
MAX_FLOW_BYTES = 256 * 2**20
MAX_HAR_BYTES = 512 * 2**20

_FLOWS = re.compile(rb"\d+:\d+:")
_HAR = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"log"\s*:')
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


class CutOff(DecodeError):
    """A flow file stops making sense. It is raised after the whole flows before that point."""


def capture_files(study: Path, account: str) -> list[Path]:
    """An account's recordings, oldest first."""
    return sorted((study / "captures" / account).glob("*.flows"))


def next_capture_file(study: Path, account: str) -> Path:
    """Each connection gets a file of its own, so nothing is ever appended to one that a crash cut off."""
    folder = study / "captures" / account
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(exist_ok=True)
    last = max((int(path.stem) for path in capture_files(study, account) if path.stem.isdigit()), default=0)
    return folder / f"{last + 1:05}.flows"


def read_recording(paths: list[Path]) -> Iterator[Exchange]:
    """A study's own files. A flow that a crash cut off was never passed on to the app."""
    for path in paths:
        try:
            yield from _read_flows(path)
        except CutOff:
            continue


def is_capture(name: PurePath, start: bytes) -> bool:
    """Whether a file that starts with these bytes is a flow file or a HAR."""
    return bool(_FLOWS.match(start) or _HAR.match(start)) or name.suffix.lower() == ".har"


def read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def read_capture(path: Path) -> Iterator[Exchange]:
    start = read_start(path)
    if not start or _FLOWS.match(start):
        return _read_flows(path)
    if is_capture(path, start):
        return _read_har(path)
    raise DecodeError(f"{path} is neither a mitmproxy flow file nor a HAR. Check that it is the right file.")


def _read_flows(path: Path) -> Iterator[Exchange]:
    with path.open("rb") as file:
        whole = 0
        while start := file.read(16):
            try:
                length = int(start.partition(b":")[0])
                if not 0 <= length <= MAX_FLOW_BYTES:
                    raise ValueError
                state = _flow_state(start + file.read(max(len(str(length)) + length + 2 - len(start), 0)))
                exchange = _from_state(state) if state["type"] == "http" else None
            except _DAMAGE:
                raise CutOff(
                    f"{path} is cut off or damaged after {whole} whole flows, which were read. "
                    "If you copied it, copy it again once the proxy has stopped."
                ) from None
            whole += 1
            if exchange:
                yield exchange


def _flow_state(record: bytes) -> Any:
    # The connections, certificates and all, would take most of the time.
    state = tnetstrings.loads(record, skipped=("client_conn", "server_conn", "backup"))
    if state.get("version") == FLOW_FORMAT_VERSION:
        return state
    from mitmproxy.io import compat

    return compat.migrate_flow(tnetstrings.loads(record))


def _text(data: bytes | str) -> str:
    return data if isinstance(data, str) else data.decode("utf-8", "surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _headers(fields: Any) -> Headers:
    return tuple([(_text(name), _text(value)) for name, value in fields])


def _from_state(state: dict[str, Any]) -> Exchange:
    asked, answered = state["request"], state["response"]
    headers, scheme = _headers(asked["headers"]), _text(asked["scheme"])
    port = "" if asked["port"] == PORTS.get(scheme) else f":{asked['port']}"
    host = _text(asked["authority"]) or Request(headers).header("host") or _text(asked["host"]) + port
    request = Request(
        headers,
        bytes(asked["content"] or b""),
        _text(asked["method"]),
        f"{scheme}://{host}{_text(asked['path'])}",
    )
    response = answered and Response(
        _headers(answered["headers"]), bytes(answered["content"] or b""), int(answered["status_code"])
    )
    origin = state["metadata"].get(ORIGIN_HEADER, "app")
    return _checked(
        Exchange(
            _text(state["id"]), request, response or None, round(asked["timestamp_start"] * 1000), origin
        )
    )


def _checked(exchange: Exchange) -> Exchange:
    """Parsing the address here makes a bad one an error of the file."""
    address = urlsplit(exchange.request.url)
    if not address.hostname or address.port == 0:
        raise ValueError
    return exchange


def from_flow(flow: "http.HTTPFlow") -> Exchange:
    response = flow.response.get_state() if flow.response else None
    return _from_state(
        {"id": flow.id, "request": flow.request.get_state(), "response": response, "metadata": flow.metadata}
    )


class FlowFile:
    """Writes flows that mitmproxy reads. They carry nothing of the connection: no address and no certificate."""

    def __init__(self, file: IO[bytes]) -> None:
        from mitmproxy import connection, http

        self._file = file
        client = connection.Client(peername=("127.0.0.1", 0), sockname=("127.0.0.1", 0), timestamp_start=0)
        flow = http.HTTPFlow(client, connection.Server(address=None))
        flow.request, flow.response = http.Request.make("GET", "http://blank/"), http.Response.make()
        state = flow.get_state()
        self._request, self._response = state["request"], state["response"] | {"reason": b""}
        # Most of a flow is the same each time, so it is encoded once.
        self._blank = {key: tnetstrings.Encoded(tnetstrings.dumps(value)) for key, value in state.items()}

    def add(self, exchange: Exchange) -> None:
        asked, answered, at = exchange.request, exchange.response, exchange.at_ms / 1000
        url = urlsplit(asked.url)
        address = {
            "method": asked.method.encode(),
            "scheme": url.scheme.encode(),
            "host": url.hostname,
            "port": url.port or PORTS.get(url.scheme, 0),
            "path": _bytes(f"{url.path}?{url.query}".removesuffix("?")),
        }
        request = self._request | address | self._part(asked, at)
        response = answered and self._response | {"status_code": answered.status} | self._part(answered, at)
        state = {
            "id": exchange.id,
            "timestamp_created": at,
            "metadata": {ORIGIN_HEADER: exchange.origin},
            "comment": "Simulated: recorded from the tiktok-mobile sandbox" if asked.simulated else "",
            "request": request,
            "response": response,
        }
        self._file.write(tnetstrings.dumps(self._blank | state))
        self._file.flush()

    @staticmethod
    def _part(message: Request | Response, at: float) -> dict[str, Any]:
        headers = [(_bytes(name), _bytes(value)) for name, value in message.headers]
        return {"headers": headers, "content": message.body, "timestamp_start": at, "timestamp_end": at}

    def close(self) -> None:
        self._file.close()


def _read_har(path: Path) -> Iterator[Exchange]:
    # mitmproxy's reader takes a binary request body for text, and compresses it a second time.
    try:
        for position, entry in enumerate(json.loads(read_text(path, MAX_HAR_BYTES))["log"]["entries"]):
            asked, answered = entry["request"], entry.get("response") or {}
            if asked["url"].startswith(("data:", "blob:")):  # a browser lists these, though nothing was sent
                continue
            request = Request(
                *_har_part(asked, asked.get("postData")), _text(asked["method"]), _text(asked["url"])
            )
            response = None
            if status := int(answered.get("status") or 0):
                response = Response(*_har_part(answered, answered.get("content")), status)
            at_ms = round(datetime.fromisoformat(entry["startedDateTime"]).timestamp() * 1000)
            yield _checked(Exchange(f"{at_ms}-{position}", request, response, at_ms))
    except _DAMAGE:
        raise DecodeError(f"{path} is not a whole HAR file. Export it again.") from None


def _har_part(part: dict[str, Any], content: dict[str, Any] | None) -> tuple[Headers, bytes]:
    """A HAR holds bodies with their Content-Encoding already undone."""
    named = ((header["name"], header["value"]) for header in part.get("headers", ()))
    headers = tuple(header for header in _headers(named) if header[0].lower() != "content-encoding")
    text = (content or {}).get("text") or ""
    if content and content.get("encoding") == "base64":
        return headers, base64.b64decode(text)
    # The format has no encoding for a binary request, so exporters write one character for each byte.
    kind = (content or {}).get("mimeType") or Request(headers).header("content-type")
    binary = ("protobuf" in kind or "octet-stream" in kind) and max(text, default="") <= "\xff"
    return headers, text.encode("latin-1" if binary else "utf-8", errors="surrogateescape")
