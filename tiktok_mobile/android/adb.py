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


class _Connection(adbutils.AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> Any:
        # adbutils would start an adb of its own, which replaces a shared server of another version.
        return self._create_socket()

    def close(self) -> None:
        # adbutils sleeps for 10 ms here, on every command.
        if not self.closed:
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


class _Device(adbutils.AdbDevice):  # type: ignore[misc]
    def create_connection(self, network: Any, address: int | str) -> Any:
        # uiautomator2 doesn't apply its time-out to this socket, so a hung call would block for ten minutes.
        connection = super().create_connection(network, address)
        connection.settimeout(UI_SECONDS)
        return connection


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

    def ui(self, name: str, call: Callable[[Any], Result]) -> Result:
        """Make one uiautomator2 call. After an error uiautomator2 may repeat it, so check its effect."""
        with self.doing(name):
            if self._ui is None:
                self._ui = uiautomator2.Device(self.device)
                # A playing video never goes idle, and every call would wait for that.
                self._ui.jsonrpc_call(
                    "setConfigurator", [{"waitForIdleTimeout": 0, "waitForSelectorTimeout": 0}]
                )
            return call(self._ui)

    def close(self) -> None:
        if ui := self._ui:
            self._ui = None
            atexit.unregister(ui.stop_uiautomator)
            with suppress(OSError):
                if ui._process:  # a plain close would leave its reader blocked for three seconds
                    ui._process._conn.conn.shutdown(socket.SHUT_RDWR)
            ui.stop_uiautomator(wait=False)
