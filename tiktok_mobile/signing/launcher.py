"""Starts the app under Frida, so that a script is in place before the app's first instruction."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from tiktok_mobile.errors import SigningError
from tiktok_mobile.signing.scripts import Script, frida_errors, load_script


class Launcher:
    def __init__(self, device: Callable[[], Any], package: str, pinning_script: Path | None) -> None:
        """`device` gives Frida's device, and starts frida-server the first time."""
        self.device, self._package = device, package
        self.paths = [pinning_script] if pinning_script else []
        """The scripts to load. Without any, the app can start as usual."""
        self.scripts: list[Script] = []
        self._held = ExitStack()

    def launch(self) -> None:
        self.close()
        device = self.device()
        with frida_errors("start the app", "Check frida-server with `tmobile doctor`."):
            pid = device.spawn(self._package)
            try:
                for path in self.paths:
                    self.scripts.append(self._held.enter_context(closing(load_script(device, pid, path))))
            except BaseException:
                with suppress(SigningError), frida_errors("stop the app", ""):
                    device.kill(pid)  # it would stay suspended
                raise
            device.resume(pid)

    def check(self) -> None:
        """Raise if a script has failed since. Java hooks run, and fail, only once the app does."""
        for script in self.scripts:
            script.check()

    def close(self) -> None:
        self.scripts = []
        self._held.close()
