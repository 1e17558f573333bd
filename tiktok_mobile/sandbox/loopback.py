"""The sandbox's listeners. A run makes 50,000 calls, so the standard library's two costliest habits are replaced."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from itertools import islice
from socketserver import TCPServer
from typing import Any

from tiktok_mobile.traffic.exchange import Message, Response
from tiktok_mobile.traffic.packing import MAX_BODY_BYTES

MAX_HEADERS, MAX_LINE_BYTES = 100, 65_536


class LoopbackServer(TCPServer):
    """Its threads take turns to accept, rather than start afresh for each connection."""

    request_queue_size = 128

    def __init__(self, handler: Any, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.port: int = self.server_address[1]
        self._idle = threading.Semaphore(0)
        """Threads that wait, besides the one that always does."""
        self._add_thread()

    def _add_thread(self) -> None:
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while self.socket.fileno() != -1:
            with suppress(OSError):  # closed, or the client gave up
                connection, address = self.socket.accept()
                if not self._idle.acquire(blocking=False):
                    self._add_thread()
                with connection, suppress(OSError, EOFError):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self.finish_request(connection, address)
                self._idle.release()

    def close(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # on Linux, closing alone wakes no waiting thread
        self.server_close()


class HttpHandler(BaseHTTPRequestHandler):
    raw_requestline: bytes

    def parse_request(self) -> bool:
        """Without the e-mail parser."""
        self.command, _, rest = self.raw_requestline.decode("latin-1").partition(" ")
        self.path = rest.partition(" ")[0]
        self.requestline, self.request_version, self.close_connection = "", "HTTP/1.1", False
        lines = iter(lambda: self.rfile.readline(MAX_LINE_BYTES).decode("latin-1").strip(), "")
        fields = (line.partition(":") for line in islice(lines, MAX_HEADERS))
        self.head = Message(tuple((name, value.strip()) for name, _, value in fields))
        return True

    def read_body(self) -> bytes:
        return self.rfile.read(min(int(self.head.header("content-length") or 0), MAX_BODY_BYTES))

    def reply(self, response: Response) -> None:
        headers = (*response.headers, ("Content-Length", len(response.body)))
        head = f"HTTP/1.1 {response.status} \r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers)
        self.wfile.write(head.encode() + b"\r\n" + response.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Addresses hold identifiers."""
