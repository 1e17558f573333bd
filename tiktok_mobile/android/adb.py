"""The one gateway to a device. Library errors become ours here, and name the command."""

import atexit
import http.client
import shlex
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

import adbutils
import uiautomator2
from uiautomator2.exceptions import BaseException as UiError

from tiktok_mobile.errors import DeviceError

Result = TypeVar("Result")

UI_SECONDS = 20
SHELL_SECONDS = 60


class _Socket(socket.socket):
    def send(self, data: Any, flags: int = 0) -> int:
        # adbutils ignores a short write, which would garble a large file.
        self.sendall(data, flags)
        return len(data)


class _Connection(adbutils.AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> Any:
        # adbutils would start an adb of its own, which replaces a shared server of another version.
        return _Socket(fileno=self._create_socket().detach())

    def close(self) -> None:
        # adbutils sleeps for 10 ms here, on every command.
        if not self.closed:
            with suppress(OSError):
                self.conn.shutdown(socket.SHUT_RDWR)  # wakes uiautomator2's thread, which may be reading it
            self.conn.close()


class AdbServer(adbutils.AdbClient):  # type: ignore[misc]
    """An adb server that is already running. It is never started, stopped or restarted from here."""

    def make_connection(self, timeout: float | None = None) -> Any:
        connection = _Connection(self.host, self.port)
        connection.conn.settimeout(timeout or SHELL_SECONDS)
        connection.conn.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    @cached_property
    def _version(self) -> int:
        return int(super().server_version())

    def server_version(self) -> int:
        # adbutils asks before every gesture.
        return self._version

    def answers(self) -> bool:
        with suppress(adbutils.AdbError, OSError, ValueError):
            return bool(super().server_version())
        return False

    def state(self, serial: str) -> str:
        """Such as device, offline or unauthorized."""
        with suppress(adbutils.AdbError, OSError):
            return next((str(it.state) for it in self.list() if it.serial == serial), "absent")
        return "absent"


class _Device(adbutils.AdbDevice):  # type: ignore[misc]
    def create_connection(self, network: Any, address: int | str) -> Any:
        # uiautomator2 doesn't apply its time-out to this socket, so a hung call would block for ten minutes.
        connection = super().create_connection(network, address)
        connection.settimeout(UI_SECONDS)
        return connection


class _Automator(uiautomator2.Device):  # type: ignore[misc]
    @cached_property
    def jsonrpc(self) -> Any:
        # uiautomator2 would define a class for every call.
        return super().jsonrpc


class Phone:
    def __init__(self, server: AdbServer, serial: str) -> None:
        self.server, self.serial = server, serial
        self.device = _Device(server, serial)
        self._ui: Any = None

    @contextmanager
    def doing(self, command: str) -> Iterator[None]:
        try:
            yield
        except (
            adbutils.AdbError,
            UiError,
            http.client.HTTPException,
            OSError,
            EOFError,
            ValueError,
        ) as error:
            raise DeviceError(
                f"`{command}` failed on {self.serial}: {str(error)[:200] or type(error).__name__}. "
                "Check that `adb devices` lists it as a device; `tmobile doctor` tests each link."
            ) from None

    def run(self, *command: str, seconds: float = SHELL_SECONDS) -> tuple[int, str]:
        """The exit status and output of one command. Its words reach the device's shell quoted."""
        with self.doing(shlex.join(command)):
            result = self.device.shell2(command, timeout=seconds)
        return result.returncode, result.output.strip()

    def shell(self, *command: str, seconds: float = SHELL_SECONDS) -> str:
        """The output of a command that has to succeed."""
        status, output = self.run(*command, seconds=seconds)
        if status:
            raise DeviceError(f"`{shlex.join(command)}` failed on {self.serial}: {output[-300:] or status}.")
        return output

    def pid(self, package: str) -> int | None:
        status, output = self.run("pidof", package)
        return int(output.split()[0]) if status == 0 and output else None

    def has(self, package: str) -> bool:
        return self.run("pm", "path", package)[1].startswith("package:")

    def getprop(self, name: str) -> str:
        return self.shell("getprop", name)

    def abis(self) -> list[str]:
        """Its own first, then those that it translates."""
        return self.getprop("ro.product.cpu.abilist").split(",")

    def avd_name(self) -> str:
        return self.getprop("ro.boot.qemu.avd_name") or self.getprop("ro.kernel.qemu.avd_name")

    def booted(self) -> bool:
        """adb lists a device long before Android is up, and as offline before that."""
        with suppress(DeviceError):
            return self.getprop("sys.boot_completed") == "1" and self.has("android")
        return False

    def service(self, name: str) -> str:
        """Ask adbd for `root` or `unroot`, and return its answer. It restarts, which can cut that off."""
        with self.doing(f"adb {name}"), self.device.open_transport(timeout=SHELL_SECONDS) as connection:
            connection.send_command(f"{name}:")
            with suppress(adbutils.AdbError, OSError):
                connection.check_okay()
                return str(connection.read_until_close()).strip()
        return ""

    def push(self, data: bytes, path: str, mode: int = 0o644) -> None:
        with self.doing(f"adb push {path}"):
            self.device.sync.push(data, path, mode, check=True)

    def reverse(self, port: int) -> None:
        """Lead that port of its loopback to the same one on the adb server's machine."""
        with self.doing("adb reverse"):
            self.device.reverse(f"tcp:{port}", f"tcp:{port}")

    def remove_reverse(self, port: int) -> None:
        with self.doing("adb reverse --remove"):
            self.device.reverse_remove(f"tcp:{port}")

    def connect(self, port: int) -> socket.socket:
        """To a port of its loopback."""
        with self.doing(f"connect to port {port}"):
            connection: socket.socket = self.device.create_connection(adbutils.Network.TCP, port)
        return connection

    def listens(self, port: int) -> bool:
        with suppress(DeviceError), self.connect(port):
            return True
        return False

    @contextmanager
    def keep_running(self, *command: str) -> Iterator[None]:
        """adbd hangs a command up when its connection closes, so it ends even if we are killed."""
        with self.doing(shlex.join(command)):
            connection = self.device.open_shell(command)
        with connection:
            yield

    def ui(self, name: str, call: Callable[[Any], Result]) -> Result:
        """Make one uiautomator2 call. After an error uiautomator2 may repeat it, so check its effect."""
        with self.doing(name):
            if self._ui is None:
                self._ui = _Automator(self.device)
                # A playing video never goes idle, and every call would wait for that.
                self._ui.jsonrpc_call(
                    "setConfigurator", [{"waitForIdleTimeout": 0, "waitForSelectorTimeout": 0}]
                )
            return call(self._ui)

    def close(self) -> None:
        if ui := self._ui:
            self._ui = None
            atexit.unregister(ui.stop_uiautomator)
            ui.stop_uiautomator(wait=False)
