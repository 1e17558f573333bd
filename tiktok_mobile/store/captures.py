"""Captures on disk: mitmproxy flow files, which we write, and HAR, which we only read."""

import base64
import json
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import urlsplit

from tiktok_mobile.errors import DecodeError
from tiktok_mobile.files import read_text
from tiktok_mobile.traffic.exchange import ORIGIN_HEADER, Exchange, Headers, Request, Response

if TYPE_CHECKING:
    from mitmproxy import http

PORTS = {"http": 80, "https": 443}
MAX_FLOW_BYTES = 256 * 2**20
MAX_HAR_BYTES = 512 * 2**20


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


def capture_reader(path: Path) -> Callable[[Path], Iterator[Exchange]] | None:
    """The reader for a flow file or a HAR, or None if the file is neither."""
    with path.open("rb") as file:
        start = file.read(4096)
    length, colon, _ = start.partition(b":")
    if not start or (colon and length.isdigit()):
        return _read_flows
    compact = b"".join(start.removeprefix(b"\xef\xbb\xbf").split())
    return _read_har if compact.startswith(b'{"log":{') or path.suffix.lower() == ".har" else None


def read_capture(path: Path) -> Iterator[Exchange]:
    if (reader := capture_reader(path)) is None:
        raise DecodeError(
            f"{path} is neither a mitmproxy flow file nor a HAR. Check that it is the right file."
        )
    return reader(path)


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
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
                raise CutOff(
                    f"{path} is cut off or damaged after {whole} whole flows, which were read. "
                    "If you copied it, copy it again once the proxy has stopped."
                ) from None
            whole += 1
            if exchange:
                yield exchange


def _flow_state(record: bytes) -> Any:
    """Reading a flow's connections, certificates and all, would take most of the time, so they are stepped over."""
    from mitmproxy import version
    from mitmproxy.io import compat, tnetstring

    length, entries = tnetstring.split(memoryview(record), b":")
    if bytes(entries[length:]) != b"}":
        raise ValueError
    state, entries = {}, entries[:-1]
    while entries:
        key, entries = tnetstring.pop(entries)
        if key in ("client_conn", "server_conn", "backup"):
            length, entries = tnetstring.split(entries, b":")
            entries = entries[abs(length) + 1 :]
        else:
            state[key], entries = tnetstring.pop(entries)
    if state.get("version") == version.FLOW_FORMAT_VERSION:
        return state
    whole: Any = tnetstring.loads(record)
    return compat.migrate_flow(whole)


def _text(data: bytes | str) -> str:
    return data if isinstance(data, str) else data.decode(errors="surrogateescape")


def _headers(fields: Any) -> Headers:
    return tuple((_text(name), _text(value)) for name, value in fields)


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
    if not exchange.request.host:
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
        from mitmproxy.io import tnetstring

        self._file, self._dumps = file, tnetstring.dumps
        client = connection.Client(peername=("127.0.0.1", 0), sockname=("127.0.0.1", 0), timestamp_start=0)
        flow = http.HTTPFlow(client, connection.Server(address=None))
        flow.request, flow.response = http.Request.make("GET", "http://blank/"), http.Response.make()
        self._blank: dict[str, Any] = flow.get_state()
        # Most of a flow is the same each time, and encoding is slow. A dict is its entries end to end.
        varying = ("id", "timestamp_created", "metadata", "comment", "request", "response")
        self._same = self._entries({key: value for key, value in self._blank.items() if key not in varying})

    def _entries(self, state: dict[str, Any]) -> bytes:
        return self._dumps(state).partition(b":")[2][:-1]

    def add(self, exchange: Exchange) -> None:
        asked, answered, at = exchange.request, exchange.response, exchange.at_ms / 1000
        url = urlsplit(asked.url)
        address = {
            "method": asked.method.encode(),
            "scheme": url.scheme.encode(),
            "host": url.hostname,
            "port": url.port or PORTS.get(url.scheme, 0),
            "path": f"{url.path}?{url.query}".removesuffix("?").encode(errors="surrogateescape"),
        }
        request = self._blank["request"] | address | self._part(asked, at)
        response = None
        if answered:
            response = (
                self._blank["response"]
                | {"status_code": answered.status, "reason": b""}
                | self._part(answered, at)
            )
        state = {
            "id": exchange.id,
            "timestamp_created": at,
            "metadata": {ORIGIN_HEADER: exchange.origin},
            "comment": "Simulated: recorded from the tiktok-mobile sandbox" if asked.simulated else "",
            "request": request,
            "response": response,
        }
        entries = self._same + self._entries(state)
        self._file.write(b"%d:%b}" % (len(entries), entries))
        self._file.flush()

    @staticmethod
    def _part(message: Request | Response, at: float) -> dict[str, Any]:
        headers = [[part.encode(errors="surrogateescape") for part in header] for header in message.headers]
        return {"headers": headers, "content": message.body, "timestamp_start": at, "timestamp_end": at}

    def close(self) -> None:
        self._file.close()


def _read_har(path: Path) -> Iterator[Exchange]:
    # mitmproxy's reader takes a binary request body for text, and compresses it a second time.
    try:
        for position, entry in enumerate(json.loads(read_text(path, MAX_HAR_BYTES))["log"]["entries"]):
            asked, answered = entry["request"], entry.get("response") or {}
            request = Request(
                *_har_part(asked, asked.get("postData")), _text(asked["method"]), _text(asked["url"])
            )
            response = None
            if status := int(answered.get("status") or 0):
                response = Response(*_har_part(answered, answered.get("content")), status)
            at_ms = round(datetime.fromisoformat(entry["startedDateTime"]).timestamp() * 1000)
            yield _checked(Exchange(f"{at_ms}-{position}", request, response, at_ms))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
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
