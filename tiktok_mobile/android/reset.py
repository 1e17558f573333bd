"""Makes a used device clean for another account."""

import hashlib
import re
import time
from collections.abc import Callable, Collection

from tiktok_mobile.android.system import System
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError

PLAY_SERVICES = "com.google.android.gms"
AD_ID_FILE = f"/data/data/{PLAY_SERVICES}/shared_prefs/adid_settings.xml"
AD_SETTINGS = f"{PLAY_SERVICES}.settings.ADS_PRIVACY"
BY_HAND = "Settings > Google > Ads > Reset advertising ID"
UNAIDED_SECONDS = 10


def clear_app(system: System, package: str) -> None:
    if "Success" not in (output := system.run("pm", "clear", package)[1]):
        raise DeviceError(
            f"{system.name} didn't clear the app's data ({output[-200:]}). Clear it in Settings."
        )


def _read_ad_id(system: System) -> str:
    found = re.search(r'name="adid_key">([\w-]+)<', system.run("cat", AD_ID_FILE)[1])
    return found[1] if found else ""


def _digest(ad_id: str) -> str:
    return hashlib.sha256(ad_id.encode()).hexdigest()


def _fault(ad_id: str, before: str, used: Collection[str]) -> str | None:
    if not ad_id:
        return "can't be read"
    if not ad_id.strip("0-"):
        return "is all zeros, as after deleting it"
    if ad_id == before:
        return "hasn't changed"
    return "is one that this study has used" if _digest(ad_id) in used else None


def reset_ad_id(system: System, tell: Callable[[str], None]) -> None:
    """No command is documented for it, and removing its file works only on some devices, so it is read back."""
    if not system.phone.has(PLAY_SERVICES):
        raise DeviceError(
            f"{system.name} has no Google Play services, so no advertising ID. Use a google_apis image."
        )
    before = _read_ad_id(system)
    used = {digest for notes in system.notebook.all() for digest in notes.ad_ids}
    system.shell("am", "force-stop", PLAY_SERVICES)
    system.shell("rm", "-f", AD_ID_FILE)
    system.run("am", "start", "-a", AD_SETTINGS)  # the next one is made when something asks for it
    ask_at: float | None = time.monotonic() + min(UNAIDED_SECONDS, system.seconds / 2)
    for _ in polls(system.seconds):
        if not (fault := _fault(ad_id := _read_ad_id(system), before, used)):
            system.notes.ad_ids += map(_digest, filter(None, (before, ad_id)))
            system.save()
            return
        if ask_at and time.monotonic() > ask_at:
            tell(f"The advertising ID of {system.name} {fault}. Reset it on the device now: {BY_HAND}.")
            ask_at = None
    raise DeviceError(
        f"The advertising ID of {system.name} {fault}. Repeat the command, and reset it on the device while that "
        f"waits ({BY_HAND}), or use a new AVD."
    )
