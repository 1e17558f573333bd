"""Finds and starts Chrome or Chromium. Playwright lives on one thread of its own, which any other may call."""

import asyncio
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from tiktok_mobile.errors import DeviceError, InputError

try:
    from playwright.async_api import BrowserContext, Error, ProxySettings, async_playwright
except ImportError:
    raise InputError("The website needs Playwright. Install tiktok-mobile with its `web` extra.") from None

Result = TypeVar("Result")

CALL_SECONDS = 120
BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
# The browser's own services look names up even behind a proxy.
NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

FIXES = {
    "ERR_PROXY": "Check the account's entry under [proxies] in tmobile.toml.",
    "ERR_TUNNEL": "Check the account's entry under [proxies] in tmobile.toml.",
    "ERR_INVALID_AUTH": "Check the login of the account's entry under [proxies] in tmobile.toml.",
    "net::": "Check this machine's connection.",
    "valid selector": "Mend that selector in your web profile.",
    "Unknown key": "Mend that key in your web profile.",
    "sandboxing failed": "Chromium's own sandbox can't start: install chromium-sandbox, or allow user namespaces.",
    "ProcessSingleton": "Close the other browser that has this account's profile open.",
}


def find_browser(named: str | None) -> str:
    for program in [os.path.expanduser(named)] if named else BROWSERS:
        if path := shutil.which(program):
            return path
    if named:
        raise InputError(f"{named} is not a program. Mend browser under [web] in tmobile.toml.")
    raise InputError(
        "Found neither Chrome nor Chromium. Install one, or give its path as browser under [web] in tmobile.toml."
    )


def browser_version(program: str) -> str:
    return subprocess.run(
        [program, "--version"], capture_output=True, text=True, timeout=CALL_SECONDS
    ).stdout.strip()


def check_display() -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(
            "A visible browser window needs a display, and there is none. Use a desktop, `ssh -X` or VNC. "
            "Accounts that are signed in can run with headless = true under [web] in tmobile.toml."
        )


@dataclass(frozen=True, repr=False)
class Launch:
    program: str
    folder: Path
    """The browser's profile, which holds the account's tokens."""
    language: str
    proxy: str | None
    headless: bool
    simulated: bool


class Engine:
    """Its browsers hang on a pipe from this process, so they end when it does, however that ends."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="playwright", daemon=True)
        self._thread.start()
        self._playwright = self.run(async_playwright().start())

    def run(self, work: Coroutine[Any, Any, Result], browser: str = "The browser") -> Result:
        try:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, CALL_SECONDS), self._loop).result()
        except TimeoutError:
            raise DeviceError(f"{browser} stopped answering. Repeat the command to resume.") from None
        except Error as error:
            fix = next((fix for sign, fix in FIXES.items() if sign in error.message), None)
            cause = error.message.partition("\n")[0].rstrip(".")
            raise DeviceError(
                f"{browser} failed: {cause}. {fix or '`tmobile doctor --client web` tests it.'}"
            ) from None

    async def launch(self, launch: Launch) -> BrowserContext:
        for folder in (launch.folder.parent, launch.folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        return await self._playwright.chromium.launch_persistent_context(
            launch.folder,
            executable_path=launch.program,
            headless=launch.headless,
            no_viewport=not launch.headless,
            locale=launch.language,
            proxy=_proxy(launch.proxy) if launch.proxy else None,
            args=[NO_LOOKUPS] * launch.simulated,
            ignore_https_errors=launch.simulated,
            chromium_sandbox=os.geteuid() != 0,  # as root it refuses to have one
            service_workers="block",  # what they fetch would pass unrecorded
            accept_downloads=False,
            handle_sigint=False,  # after Ctrl-C the account is parked first
        )

    def close(self) -> None:
        try:
            self.run(self._playwright.stop())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()


def _proxy(url: str) -> ProxySettings:
    parts = urlsplit(url)
    server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    if not parts.username:
        return {"server": server}
    return {"server": server, "username": unquote(parts.username), "password": unquote(parts.password or "")}
