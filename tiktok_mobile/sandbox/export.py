"""The sandbox's answer to a request for an account's data, in the form of TikTok's JSON export."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from tiktok_mobile.records import Signal
from tiktok_mobile.sandbox.accounts import TEACHING_CHANNELS, Disk, Registration


def standing(history: Iterable[Signal], kind: Literal["like", "follow"]) -> dict[str, int]:
    """The videos that are liked or the creators that are followed, and since when."""
    since: dict[str, int] = {}
    for signal in history:
        target = signal.video_id if kind == "like" else signal.author_id
        if signal.kind == kind:
            since.setdefault(target, signal.at_ms)
        elif signal.kind == f"un{kind}":
            since.pop(target, None)
    return since


def data_export(folder: Path, device: str) -> dict[str, Any] | None:
    """From the platform's own record, newest rows first, or `None` if no account signed in on the device."""
    disk = Disk(folder)
    if not (registration := disk.find(Registration, device)):
        return None
    history = [signal for signal in disk.history(device) if signal.channel in TEACHING_CHANNELS]
    catalogue = disk.catalogue(registration.truth)
    handles = {item.video.author_id: item.handle for item in (*catalogue.items, *catalogue.ads)}
    watched = [{"Date": _date(it.at_ms), "Link": _link(it.video_id)} for it in history if it.kind == "play"]
    likes = [
        {"date": _date(at_ms), "link": _link(video)} for video, at_ms in standing(history, "like").items()
    ]
    follows = [
        {"Date": _date(at_ms), "UserName": handles.get(creator) or creator}
        for creator, at_ms in standing(history, "follow").items()
    ]
    return {
        "Simulated": True,
        "Your Activity": {
            "Watch History": {"VideoList": watched[::-1]},
            "Like List": {"ItemFavoriteList": likes[::-1]},
            "Following": {"Following": follows[::-1]},
        },
    }


def _date(at_ms: int) -> str:
    return f"{datetime.fromtimestamp(at_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}"


def _link(video: str) -> str:
    return f"https://www.sandbox.invalid/share/video/{video}/"
