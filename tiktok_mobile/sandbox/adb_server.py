"""The adb server's protocol, for sandbox phones, with uiautomator2's server behind each one's port 9008."""

import json
import stat
import struct
from socketserver import StreamRequestHandler
from typing import Any

from tiktok_mobile.sandbox import shell
from tiktok_mobile.sandbox.loopback import HttpHandler, LoopbackServer
from tiktok_mobile.sandbox.phone import LostReply, Phone
from tiktok_mobile.sandbox.sdk import ADB_VERSION
from tiktok_mobile.traffic.exchange import Response

MAX_FILE_BYTES = 512 * 2**20


class Failure(Exception):
    """What the server answers with FAIL."""


class _Automation(HttpHandler):
    server: Any  # the phone

    def do_GET(self) -> None:
        self.close_connection = True
        self.reply(Response(body=b"pong"))

    def do_POST(self) -> None:
        self.close_connection = True
        call = json.loads(self.read_body())
        try:
            answer = {"result": self.server.automate(call["method"], call["params"])}
        except KeyError:
            answer = {"error": {"code": -32601, "message": "method not found"}}
        except LostReply:
            self.reply(Response(status=500))
            return
        self.reply(Response(body=json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}).encode()))


class Handler(StreamRequestHandler):
    server: "AdbServer"

    def _read(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _command(self) -> str:
        return self._read(int(self._read(4), 16)).decode()

    def _block(self, status: bytes, text: str) -> None:
        self.wfile.write(status + b"%04x" % len(text.encode()) + text.encode())

    def handle(self) -> None:
        try:
            self._host_service(self._command())
        except Failure as failure:
            self._block(b"FAIL", str(failure))

    def _host_service(self, command: str) -> None:
        if command == "host:version":
            self._block(b"OKAY", f"{ADB_VERSION:04x}")
        elif command == "host:devices":
            self._block(
                b"OKAY", "".join(f"{serial}\t{it.state}\n" for serial, it in list(self.server.phones.items()))
            )
        elif command.startswith("host:tport:serial:"):
            phone = self._phone(command.removeprefix("host:tport:serial:"))
            self.wfile.write(b"OKAY" + bytes(8))
            self._device_service(phone, self._command())
        else:
            raise Failure("unknown host service")

    def _phone(self, serial: str) -> Phone:
        phone = self.server.phones.get(serial)
        if phone is None:
            raise Failure(f"device '{serial}' not found")
        if not phone.online():
            raise Failure("device offline" if phone.state == "offline" else f"device {phone.state}.")
        return phone

    def _device_service(self, phone: Phone, command: str) -> None:
        service, _, argument = command.partition(":")
        if command == "tcp:9008" and phone.automation_running:
            self.wfile.write(b"OKAY")
            _Automation(self.connection, self.client_address, phone)  # type: ignore[arg-type]
        elif service == "shell" and "com.wetest.uia2.Main" in argument:
            self._run_automation(phone)
        elif service == "shell":
            self.wfile.write(b"OKAY")
            self.wfile.write(shell.run(phone, argument).encode())
        elif service == "sync":
            self.wfile.write(b"OKAY")
            self._sync(phone)
        else:
            raise Failure("closed")

    def _run_automation(self, phone: Phone) -> None:
        """It runs for as long as the shell that started it stays open."""
        phone.automation_running = True
        try:
            self.wfile.write(b"OKAY")
            self.rfile.read()
        finally:
            phone.automation_running = False

    def _packet(self) -> tuple[bytes, int]:
        return struct.unpack("<4sI", self._read(8))

    def _sync(self, phone: Phone) -> None:
        verb, size = self._packet()
        path = self._read(min(size, 1024)).decode()
        if verb == b"STAT":
            found = (stat.S_IFREG | 0o644, len(phone.files[path]), 1) if path in phone.files else (0, 0, 0)
            self.wfile.write(struct.pack("<4sIII", b"STAT", *found))
        elif verb == b"SEND":
            data = bytearray()
            while (packet := self._packet())[0] == b"DATA":
                if len(data) + packet[1] > MAX_FILE_BYTES:
                    raise EOFError
                data += self._read(packet[1])
            phone.files[path.rpartition(",")[0]] = bytes(data)
            self.wfile.write(b"OKAY" + bytes(4))


class AdbServer(LoopbackServer):
    def __init__(self, port: int = 0, handler: type[Handler] = Handler) -> None:
        self.phones: dict[str, Phone] = {}
        """By serial."""
        super().__init__(handler, port)
