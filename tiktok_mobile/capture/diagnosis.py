"""Tells, from the proxy's counts, where a device's traffic stops short of a decoded feed."""

from collections.abc import Mapping

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.errors import CaptureError

Counts = Mapping[str, int]


def require_connections(counts: Counts) -> str:
    if not counts.get("connections"):
        raise CaptureError(
            "No connections: nothing from the device has reached the proxy. Turn off any VPN on it, and check that "
            "it has a network. For a device on another machine, open the tunnel to its proxy_port. If the app ignores "
            "Android's proxy, keep block_quic on and use a build or script that obeys it."
        )
    return f"{counts['connections']} connections"


def require_trust(counts: Counts) -> str:
    """Other apps may accept the certificate while this one doesn't, so only its own endpoints prove trust."""
    if not counts.get("kept") and (refused := counts.get("tls_refused")):
        raise CaptureError(
            f"TLS refused: the device broke off {refused} handshakes, and no request of the app's was read. The app "
            "pins its certificates. Give a patched APK as android.apk, or a Frida script as android.pinning_script, "
            "made for this version of the app. On Android 14 or later, also try 13, whose store is easier to add to."
        )
    return f"{counts.get('requests', 0)} requests read inside TLS"


def require_feed(counts: Counts, inbox: Inbox) -> str:
    if inbox.pages:
        return f"pages decoded: {inbox.pages}"
    inbox.check()
    requests, kept, failed = (counts.get(key, 0) for key in ("requests", "kept", "upstream_failed"))
    if failed and failed >= kept:
        cause = f"{failed} got no answer. Check this machine's network, and [proxies] in tmobile.toml."
    elif kept:
        cause = (
            f"{kept} went to the profile's endpoints, but no feed was decoded. Record the app with mitmdump, and see "
            "what `tmobile profile check` says of that."
        )
    else:
        cause = "none went to an endpoint of the app profile. Mend its [endpoints]; `tmobile profile check` helps."
    raise CaptureError(f"No feed: the proxy read {requests} requests, and {cause}")
