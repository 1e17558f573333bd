"""The app's chain. Each link is proved by its effect: trust by a handshake, signing by an accepted request."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from tiktok_mobile.android.fleet import Step
from tiktok_mobile.android.sdk import Sdk, find_sdk
from tiktok_mobile.android.settings import FILES, load_avd_profile
from tiktok_mobile.capture.diagnosis import require_connections, require_feed, require_trust
from tiktok_mobile.clock import polls
from tiktok_mobile.cloning.fetch import fetch_feed
from tiktok_mobile.errors import DeviceError, InputError, NeedsPerson
from tiktok_mobile.study.app_driver import require_app_files
from tiktok_mobile.study.devices import open_pool
from tiktok_mobile.study.probe import Probe, probing
from tiktok_mobile.study.settings import Settings
from tiktok_mobile.study.study import Study

VIDEOS_TRIED = 4
"""An ad or a live card lacks some of a video's parts, so the first item may not tell."""
ON_A_VIDEO = ("caption", "creator", "for_you", "search", "park")


class Skipped(Exception):
    """A link that this study doesn't have."""


def check_sdk(folder: Path, settings: Settings) -> str:
    if settings.android is None:
        with suppress(DeviceError):
            raise Skipped(f"the sandbox needs none; a real study would use {find_sdk(None)}")
        raise Skipped(
            "the sandbox needs none; a real study does, and no Android SDK was found (set ANDROID_HOME)"
        )
    android = settings.android
    sdk = Sdk(android.sdk, folder, android.adb_port)
    sdk.require_tools(android.makes_avds)
    image = load_avd_profile(android.avd).image
    return f"{sdk.root}" + (f", with {image}" if android.makes_avds else "")


def walk_app(study: Study, account: str | None, step: Step) -> None:
    step("app profile", lambda: _check_profile(study))
    if study.settings.android:
        step("files", lambda: _check_files(study))
    with probing(study, account, step) as probe:
        chain = _Chain(study.settings, probe)
        step("app", chain.start)
        step("proxy", lambda: require_connections(chain.counts))
        step("trust", lambda: require_trust(chain.counts))
        step("feed", lambda: require_feed(chain.counts, probe.session.inbox))
        step("selectors", chain.selectors)
        step("Frida", chain.frida)
        step("signed fetch", chain.fetch)


def _check_profile(study: Study) -> str:
    require_app_files(codec := study.codec)
    return f"{Path(codec.profile.name).name}, {'with' if codec.dictionary else 'without'} a zstd dictionary"


def _check_files(study: Study) -> str:
    pool = open_pool(study.folder, study.settings, study.tell)
    pool.require_apk()
    return ", ".join(path.name for key in FILES if (path := getattr(pool.settings, key))) or "none named"


class _Chain:
    def __init__(self, settings: Settings, probe: Probe) -> None:
        self._probe, self._session, self._app = probe, probe.session, probe.session.app
        self.counts: dict[str, int] = {}
        signing, android = probe.codec.profile.signing, settings.android
        hook = signing.native or signing.java or signing.adapter
        self._signs = bool(android is None or hook or android.frida_server)

    def start(self) -> str:
        """It goes as far towards the feed as it can. The links after this one tell how far that was."""
        self._app.restart()
        inbox = self._session.inbox
        try:
            with suppress(DeviceError):
                self._app.wait_for("the feed", self._app.selectors.player, popups="onboarding")
        except NeedsPerson as trouble:
            raise DeviceError(
                f"The app asks for a person: {trouble.reason}. Sign an account in with `tmobile account add NAME`, or "
                "settle it with `tmobile account open NAME`; then run `tmobile doctor --account NAME`."
            ) from None
        pid = self._session.require_running()
        for _ in polls(self._app.profile.gestures.patience_seconds):
            self._session.sync()
            if inbox.pages:
                break
        self.counts = self._session.listener.counts()
        return f"running as process {pid}"

    def selectors(self) -> str:
        viewer, inbox, selectors = self._session.viewer, self._session.inbox, self._app.selectors
        sighting, missing, named = viewer.open_feed(), set(ON_A_VIDEO), False
        for _ in range(VIDEOS_TRIED):
            inbox.record(sighting, "other")
            screen = self._app.dump()
            texts = {"caption": screen.caption, "creator": screen.creator}
            missing -= {name for name in missing if texts.get(name) or screen.find(getattr(selectors, name))}
            named |= sighting.served is not None
            sighting = viewer.advance()
            if named and not missing:
                break
        else:
            problem = (
                f"Not on the screen: {', '.join(sorted(missing))}" if missing else "No caption fits the feed"
            )
            raise InputError(
                f"{problem}. Mend [selectors] in the app profile; `adb shell uiautomator dump` shows ids."
            )
        inbox.record(sighting, "other")
        self._session.park()
        return "the screen names a served video, a swipe moves it on, and the app parks"

    def frida(self) -> str:
        if not self._signs:
            raise Skipped("no frida_server and no signing hook are set; only cloning and fetching need them")
        if not (launcher := self._session.ready.launcher):
            return f"{version('frida')}, on this machine"
        launcher.device()
        return f"client and server are both {version('frida')}"

    def fetch(self) -> str:
        if not self._signs:
            raise Skipped("it needs Frida")
        fetch_feed(self._probe, 1)
        return "the app signed a feed request, and the platform answered it"
