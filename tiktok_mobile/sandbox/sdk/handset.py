"""A sandbox phone as it comes out of the box: without the app, root, a proxy or trust in one."""

import io
import json
import uuid
import zipfile

from msgspec import Struct, field

from tiktok_mobile.sandbox.app import AppData, Place
from tiktok_mobile.sandbox.clock import open_clock
from tiktok_mobile.sandbox.faults import Fault
from tiktok_mobile.sandbox.phone import CA_FOLDER, OFFLINE_CALLS, Phone
from tiktok_mobile.sandbox.platform import Platform
from tiktok_mobile.sandbox.sdk import Quirk
from tiktok_mobile.sandbox.worlds import Truth

APEX_FOLDER = "/apex/com.android.conscrypt/cacerts"
AD_ID_FILE = "/data/data/com.google.android.gms/shared_prefs/adid_settings.xml"
BASE_APK = "/data/app/base.apk"
ZYGOTE = "612"
BOOT_POLLS = 2
MAX_KEPT_BYTES = 2**16


class Model(Struct):
    avd: str = ""
    """Empty for a phone."""
    api: int = 33
    abis: list[str] = field(default_factory=lambda: ["arm64-v8a"])
    quirks: set[Quirk] = set()


class Stage(Struct):
    """What the study wants of the next account on a device."""

    truth: Truth = Truth()
    virtual: bool = True
    faults: dict[Fault, float] = {}


class Storage(Struct):
    """What lasts through a restart."""

    account: str = ""
    """The platform's key for whoever is signed in."""
    ad_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    package: str = ""
    version: str = ""
    abi: str = "null"
    settings: dict[str, str] = {}
    properties: dict[str, str] = field(
        default_factory=lambda: {"persist.sys.locale": "", "persist.sys.timezone": "GMT"}
    )
    files: dict[str, bytes] = {}


class Handset(Phone):
    def __init__(self, device: str, platform: Platform, model: Model) -> None:
        self.model, self.quirks = model, model.quirks
        self.storage = platform.disk.find(Storage, device) or Storage()
        self._stage: Stage | None = None
        self._booted = False
        super().__init__(device, platform, open_clock(platform.disk.folder, device, True), Truth(), {})
        self.settings = self.storage.settings
        self.files = self.storage.files | {f"{self.store}/00673b5b.0": b""}
        self.properties = self.storage.properties | {
            "ro.tmobile.sandbox": "1",
            "ro.boot.qemu.avd_name": model.avd,
            "ro.build.version.sdk": str(model.api),
            "ro.build.fingerprint": f"sandbox/simulated/{model.abis[0]}:{model.api}",
            "ro.product.cpu.abilist": ",".join(model.abis),
        }
        self.files["/proc/sys/kernel/random/boot_id"] = str(uuid.uuid4()).encode()
        self.is_root = self.spawned = self.frida_running = False
        self.covered: list[dict[str, bytes]] = []
        """What each mount over the certificates hides."""
        self.labelled = True
        self.rules: list[str] = []
        self.reversed: dict[int, int] = {}
        self.session: list[bytes] = []
        """The APKs of an installation that is under way."""
        self.restart_adbd(as_root=False)
        self.start_framework()
        self._booted = True

    def save(self) -> None:
        if self._booted:
            self.storage.properties = {k: v for k, v in self.properties.items() if k.startswith("persist.")}
            self.storage.files = {
                path: data
                for path, data in self.files.items()
                if path.startswith("/data/") and len(data) < MAX_KEPT_BYTES
            }
            self._platform.disk.save(self.device, self.storage)
        super().save()

    # The system

    @property
    def state(self) -> str:
        return "unauthorized" if "unauthorized" in self.quirks else super().state

    @property
    def store(self) -> str:
        return APEX_FOLDER if self.model.api >= 34 else CA_FOLDER

    def restart_adbd(self, as_root: bool) -> None:
        self.is_root, self.reversed, self._offline_calls = as_root, {}, OFFLINE_CALLS

    def start_framework(self) -> None:
        """A new zygote reads the locale, and has none of the old one's mounts."""
        self.locale = self.properties["persist.sys.locale"] or "en-US"
        self.boot_polls, self.bound = BOOT_POLLS, False

    def under(self, folder: str) -> dict[str, bytes]:
        return {path: data for path, data in self.files.items() if f"{path}/".startswith(f"{folder}/")}

    def seen_by_apps(self, path: str) -> str:
        return path.replace(APEX_FOLDER, CA_FOLDER) if self.bound else path

    def ask_ad_id(self) -> None:
        if AD_ID_FILE not in self.files:
            if "stubborn_ad_id" not in self.quirks:
                self.storage.ad_id = str(uuid.UUID(int=0) if "zero_ad_id" in self.quirks else uuid.uuid4())
            self.files[AD_ID_FILE] = (
                f'<map>\n<string name="adid_key">{self.storage.ad_id}</string>\n</map>'.encode()
            )

    def install(self) -> str:
        """Commit the session, and return what the package manager says."""
        apks = [zipfile.ZipFile(io.BytesIO(data)) for data in self.session]
        try:
            manifests = [json.loads(apk.read("AndroidManifest.xml")) for apk in apks]
        except ValueError:
            return "Failure [INSTALL_PARSE_FAILED_NOT_APK: a sandbox phone takes only the stand-in APK]"
        offered = {name.split("/")[1] for apk in apks for name in apk.namelist() if name.startswith("lib/")}
        abi = next((it for it in self.model.abis if it in offered), "null")
        if offered and abi == "null":
            return "Failure [INSTALL_FAILED_NO_MATCHING_ABIS: Failed to extract native libraries, res=-113]"
        base = next((it for it in manifests if not it.get("split")), None)
        if not base or (base.get("needs_split") and len(apks) == 1):
            return f"Failure [INSTALL_FAILED_MISSING_SPLIT: Missing split for {manifests[0]['package']}]"
        self.storage.package, self.storage.version, self.storage.abi = base["package"], base["version"], abi
        self.files[BASE_APK] = self.session[manifests.index(base)]
        self.stop_app()
        return "Success"

    # What the app reads

    @property
    def language(self) -> str:
        return self.locale.partition("-")[0]

    def proxy_port(self) -> int | None:
        port = super().proxy_port()
        if not port or ("quic" in self.quirks and len(self.rules) < 2):
            return None
        if self.settings["global http_proxy"].startswith("127.0.0.1"):
            return self.reversed.get(port)
        return port if self.model.avd else None

    def trusted(self) -> str:
        if not self.labelled or ("pinned" in self.quirks and not self.spawned):
            return ""
        return b"".join(self.under(self.seen_by_apps(self.store)).values()).decode()

    # The app

    def clear_app(self) -> None:
        self.data.app, self.storage.account, self._stage = AppData(), "", None
        self.stop_app()

    def start_app(self, place: Place) -> None:
        """Someone signs up the first time."""
        if "crashes" in self.quirks:
            return
        stage = self._platform.disk.find(Stage, self.device) or Stage()
        if stage != self._stage:
            self._stage = stage
            self.clock = open_clock(self._platform.disk.folder, self.device, stage.virtual)
            self._platform.disconnect(self.registration)
            self.storage.account = self.storage.account or f"{self.device}/{uuid.uuid4()}"
            self._log_in(self.storage.account, stage.truth, stage.faults)
            self.ask_ad_id()
            self.save()
        super().start_app(place)

    def stop_app(self) -> None:
        self.spawned = False
        super().stop_app()
