"""A sandbox phone: its state, its app, and its answers to uiautomator2."""

import secrets
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

from tiktok_mobile.clock import Clock
from tiktok_mobile.sandbox import widgets
from tiktok_mobile.sandbox.accounts import Registration, new_id
from tiktok_mobile.sandbox.app import App, AppData, Place
from tiktok_mobile.sandbox.faults import Fault, Faults
from tiktok_mobile.sandbox.platform import Platform
from tiktok_mobile.sandbox.worlds import Truth

PACKAGE = "com.zhiliaoapp.musically"
LAUNCHER = "com.android.launcher3"
CA_FOLDER = "/system/etc/security/cacerts"
OFFLINE_CALLS = 3
STEP_MS = 5


class PhoneData(Struct):
    boots: int = 0
    app: AppData = field(default_factory=AppData)


class LostReply(Exception):
    """The gesture happened, and its caller won't hear so."""


class Phone:
    def __init__(
        self, device: str, platform: Platform, clock: Clock, truth: Truth, chances: dict[Fault, float]
    ) -> None:
        """`truth` matters only if nobody has signed up on this device yet."""
        self.device, self.clock = device, clock
        self._platform = platform
        self.lock = threading.RLock()
        self.data = platform.disk.find(PhoneData, device) or PhoneData()
        self.data.boots += 1
        self._log_in(device, truth, chances)
        self.settings: dict[str, str] = {}
        self.properties: dict[str, str] = {"persist.sys.locale": "en-US"}
        self.files: dict[str, bytes] = {}
        self.automation_running = False
        self.app: App | None = None
        self._offline_calls = 0
        self._gestures: dict[str, Callable[..., None]] = {
            "swipe": self._swipe,
            "click": self._click,
            "pressKey": self._press,
            "setText": self._type,
        }
        self.save()

    def _log_in(self, key: str, truth: Truth, chances: dict[Fault, float]) -> None:
        """To the account that the platform keeps under `key`."""
        self.registration = self._platform.disk.find(Registration, key) or self._sign_up(key, truth)
        self.faults = Faults(chances, f"{self.registration.truth.seed}/boot/{self.data.boots}")
        self._platform.connect(self.registration, self.clock, self.faults)

    def _sign_up(self, key: str, truth: Truth) -> Registration:
        """The sandbox plays the person, who would do this by hand."""
        identifiers = {
            "device_id": new_id(),
            "iid": new_id(),
            "openudid": secrets.token_hex(8),
            "cdid": str(uuid.uuid4()),
            "gaid": str(uuid.uuid4()),
        }
        registration = Registration(key, truth, self.clock.now_ms(), identifiers, secrets.token_hex(16))
        self._platform.register(registration)
        return registration

    def save(self) -> None:
        self._platform.disk.save(self.device, self.data)

    def power_off(self) -> None:
        with self.lock:
            self.stop_app()
            self._platform.disconnect(self.registration)

    @property
    def state(self) -> str:
        """As adb lists it."""
        return "offline" if self._offline_calls else "device"

    def online(self) -> bool:
        self._offline_calls = max(self._offline_calls - 1, 0)
        return self.state == "device"

    # What the app reads

    @property
    def language(self) -> str:
        return self.properties["persist.sys.locale"].partition("-")[0]

    def proxy_port(self) -> int | None:
        host, _, port = self.settings.get("global http_proxy", "").partition(":")
        return int(port) if host in ("10.0.2.2", "127.0.0.1") and port.isdigit() else None

    def trusted(self) -> str:
        return "".join(
            data.decode() for path, data in self.files.copy().items() if path.startswith(CA_FOLDER)
        )

    # The app

    def start_app(self, place: Place) -> None:
        self.app = self.app or App(self, self.registration, self.data.app, self._platform.codec, place)

    def stop_app(self) -> None:
        if self.app:
            self.app.stop()
        self.app = None
        self.save()

    # uiautomator2's JSON-RPC

    def automate(self, method: str, params: list[Any]) -> object:
        """KeyError for a method that the real server has and we don't."""
        if method == "swipe":
            self._hold(params[4] * STEP_MS)
        elif method == "click" and len(params) > 2:
            self._hold(params[2])
        with self.lock:
            if method == "dumpWindowHierarchy":
                return widgets.dump(PACKAGE, self.app.widgets()) if self.app else widgets.dump(LAUNCHER, [])
            if method in ("setConfigurator", "waitForExists"):
                return True
            gesture = self._gestures[method]
            if self.app:
                gesture(self.app, *params)
            return True

    def _hold(self, duration_ms: int) -> None:
        """A gesture takes its time on the real clock, and none on a virtual one."""
        if seconds := self.clock.patience(self.clock.now_ms() + duration_ms):
            time.sleep(seconds)

    def _swipe(self, app: App, from_x: int, from_y: int, to_x: int, to_y: int, steps: int) -> None:
        if from_y - to_y > widgets.HEIGHT // 4:
            app.swipe_up()
        if self.faults.strikes("crash"):
            self.stop_app()
        if self.faults.strikes("offline"):
            self._offline_calls = OFFLINE_CALLS
        if self.faults.strikes("lost_reply"):
            raise LostReply

    def _click(self, app: App, x: int, y: int, duration_ms: int = 0) -> None:
        if duration_ms >= 400:
            app.long_press()
        else:
            app.tap(y)

    def _press(self, app: App, key: str) -> None:
        if key == "back":
            app.back()

    def _type(self, app: App, selector: object, text: str) -> None:
        app.type(text)
