"""Reads an account's feed without watching it (Kaplan et al., "Verifying Cloning")."""

import threading
from collections.abc import Callable, Collection

from msgspec.structs import replace

from tiktok_mobile.cloning.client import Member
from tiktok_mobile.cloning.readdress import Readdresser
from tiktok_mobile.cloning.recording import learn_identity
from tiktok_mobile.errors import InputError, PlatformError, StudyError
from tiktok_mobile.records import COUNTED, Video
from tiktok_mobile.traffic.body import Body

MAX_VIDEOS = 100_000
MAX_FRUITLESS_PAGES = 20
FOR_YOU, LOAD_MORE = 0, 2


def fetch_feed(
    member: Member,
    n: int,
    *,
    feed: int | None = None,
    known: Collection[str] = (),
    stop: threading.Event | None = None,
    on_video: Callable[[Video], None] = lambda _: None,
) -> list[Video]:
    """The next `n` distinct videos that aren't `known`. Ads and live cards are stored, and not returned."""
    if not 1 <= n <= MAX_VIDEOS:
        raise InputError(f"A fetch takes from 1 to {MAX_VIDEOS:,} videos, not {n}.")
    codec, store, name = member.codec, member.store, member.record.name

    def without_history(part: Body) -> None:
        for field in codec.profile.traffic.history:
            part.remove(field)
        part.edit({"type": lambda _: FOR_YOU, "pull_type": lambda _: LOAD_MORE})

    videos: dict[str, Video] = {}
    with member.client() as client:
        identity = learn_identity(codec, member.recording())
        if "feed" not in identity.requests:
            raise StudyError(
                f"The app has never asked for {name}'s feed. Check its device with `tmobile doctor`."
            )
        request = Readdresser(codec, identity, identity).rewrite(
            identity.requests["feed"], "feed", edit=without_history
        )
        fruitless = 0
        while len(videos) < n:
            page, refusal = client.send(client.sign(request, stop=stop), "fetch")
            fruitless += 1
            if refusal and (refusal.certain or fruitless >= MAX_FRUITLESS_PAGES):
                raise client.refused(refusal, "a fetch")
            if fruitless > MAX_FRUITLESS_PAGES:
                raise PlatformError(
                    f"The feed of {name} ran dry after {len(videos)} distinct videos, which the study has kept. "
                    "Ask for fewer, or try again later."
                )
            if page is None:
                continue
            page = replace(page, source="fetch")
            with store.db.transaction():
                for served, item in zip(
                    store.add_page(name, page, feed, None) or (), page.items, strict=True
                ):
                    if len(videos) == n or item.video.id in videos or item.video.id in known:
                        continue
                    if feed:
                        store.add_shown(name, feed, "fetch", served, page.at_ms)
                    if item.kind in COUNTED:
                        videos[item.video.id], fruitless = item.video, 0
                        on_video(item.video)
    return list(videos.values())
