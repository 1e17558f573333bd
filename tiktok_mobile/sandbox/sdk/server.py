"""The stand-in SDK's adb server. It holds the handsets and the platform, and ends once nothing uses it."""

import sys
import time
from pathlib import Path

import msgspec

from tiktok_mobile.sandbox import shell
from tiktok_mobile.sandbox.adb_server import AdbServer, Failure, Handler
from tiktok_mobile.sandbox.gateway import Gateway
from tiktok_mobile.sandbox.phone import Phone
from tiktok_mobile.sandbox.platform import Platform
from tiktok_mobile.sandbox.sdk.commands import execute
from tiktok_mobile.sandbox.sdk.handset import Handset, Model

GATEWAY_FILE = "gateway.port"
IDLE_SECONDS = 30


class _Handler(Handler):
    server: "SdkServer"

    def _host_service(self, command: str) -> None:
        self.server.used = time.monotonic()
        if command.startswith("host:emulator:"):
            self._run_emulator(f"emulator-{int(command.rpartition(':')[2]) - 1}")
        elif command.startswith("host:transport:"):
            phone = self._phone(command.removeprefix("host:transport:"))
            self.wfile.write(b"OKAY")
            self._device_service(phone, self._command())
        elif command.endswith(":features"):
            self._block(b"OKAY", "")
        else:
            super()._host_service(command)

    def _run_emulator(self, serial: str) -> None:
        self.wfile.write(b"OKAY")
        model = msgspec.json.decode(self._command(), type=Model)
        self.server.plug(serial, model)
        try:
            self.rfile.read()
        finally:
            self.server.unplug(serial)

    def _device_service(self, phone: Phone, command: str) -> None:
        assert isinstance(phone, Handset)
        match command.split(":", 1):
            case ["root" | "unroot" as wanted, _]:
                self._say(self._restart(phone, wanted == "root"))
            case ["reverse", request]:
                self._reverse(phone, request)
            case ["exec", line]:
                self._install(phone, line.replace("'", "").split())
            case ["shell", line] if "frida-server -l" in line:
                self._run_frida(phone, phone.is_root or line.startswith("su "))
            case ["shell", line] if "com.wetest.uia2.Main" not in line:
                self._say(shell.run(phone, line, execute))
            case ["tcp", "27052"] if phone.frida_running:
                self._say("")
                self.wfile.write(self.rfile.readline())  # an echo: Frida's protocol isn't imitated
            case _:
                super()._device_service(phone, command)

    def _say(self, text: str) -> None:
        self.wfile.write(b"OKAY" + text.encode())

    @staticmethod
    def _restart(phone: Handset, as_root: bool) -> str:
        if phone.is_root == as_root:
            return "adbd is already running as root\n" if as_root else "adbd not running as root\n"
        if phone.quirks & {"production", "su"}:
            return "adbd cannot run as root in production builds\n"
        phone.restart_adbd(as_root)
        return f"restarting adbd as {'root' if as_root else 'non root'}\n"

    def _reverse(self, phone: Handset, request: str) -> None:
        action, _, ends = request.partition(":")
        ports = [int(end.removeprefix("tcp:")) for end in ends.split(";")]
        if action == "forward":
            phone.reversed[ports[0]] = ports[1]
        elif not phone.reversed.pop(ports[0], None):
            raise Failure(f"listener '{ends}' not found")
        self._say("OKAY")

    def _install(self, phone: Handset, words: list[str]) -> None:
        match words:
            case ["pm", "install-create", *_]:
                phone.session = []
                self._say("Success: created install session [1]\n")
            case ["pm", "install-write", "-S", size, *_]:
                self._say("")
                phone.session.append(self._read(int(size)))
                self.wfile.write(f"Success: streamed {size} bytes\n".encode())
            case ["pm", "install-commit", _]:
                with phone.lock:
                    self._say(f"{phone.install()}\n")
            case _:
                raise Failure("closed")

    def _run_frida(self, phone: Handset, as_root: bool) -> None:
        """It runs for as long as the shell that started it stays open."""
        phone.frida_running = as_root and "stuck_frida" not in phone.quirks
        try:
            self._say("")
            self.rfile.read()
        finally:
            phone.frida_running = False


class SdkServer(AdbServer):
    allow_reuse_address = True

    def __init__(self, folder: Path, port: int = 0) -> None:
        self.platform = Platform(folder)
        self.gateway = Gateway(folder, self.platform.sites)
        (folder / GATEWAY_FILE).write_text(str(self.gateway.port))
        self.used = time.monotonic()
        super().__init__(port, _Handler)

    def plug(self, serial: str, model: Model) -> Handset:
        handset = self.phones[serial] = Handset(model.avd or serial, self.platform, model)
        return handset

    def unplug(self, serial: str) -> None:
        self.phones.pop(serial).power_off()

    def close(self) -> None:
        self.gateway.close()
        super().close()


if __name__ == "__main__":
    server = SdkServer(state := Path(sys.argv[1]), int(sys.argv[2]))
    while state.exists() and (server.phones or time.monotonic() - server.used < IDLE_SECONDS):
        time.sleep(0.5)
