"""A port on loopback that leads somewhere else: into a device, or from a tunnel to the proxy."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

from tiktok_mobile.errors import DeviceError


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


class Relay(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, connect: Callable[[], socket.socket], port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), BaseRequestHandler)
        except OSError as error:
            raise DeviceError(
                f"Can't listen on port {port}: {error.strerror}. Choose another proxy_port in tmobile.toml."
            ) from None
        self._connect = connect
        self.port: int = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError, DeviceError), self._connect() as far:
            for end in (request, far):
                end.settimeout(None)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=_pump, args=(far, request), daemon=True)
            back.start()
            _pump(request, far)
            back.join()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
