"""The sandbox's website: the app's platform and recommender behind the site's addresses."""

import json
import re
import secrets
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Endpoint
from tiktok_mobile.records import Item
from tiktok_mobile.sandbox.accounts import PlatformAccount, Registration, new_id
from tiktok_mobile.sandbox.export import standing
from tiktok_mobile.sandbox.faults import Fault, Faults
from tiktok_mobile.sandbox.platform import LOGGED_OUT, Platform, Refused, json_response
from tiktok_mobile.sandbox.recommender import PAGE
from tiktok_mobile.sandbox.worlds import Truth
from tiktok_mobile.traffic.body import number, pairs
from tiktok_mobile.traffic.exchange import Request, Response
from tiktok_mobile.web.codec import WebCodec
from tiktok_mobile.web.profile import load_web_profile

SITE_HOST = "www.sandbox.invalid"
PAGES = Path(__file__).with_name("pages")

FIRST_BATCH = 3
DIALOG_ONE_IN = 100
YEAR_SECONDS = 365 * 86_400

_CREATOR_OR_VIDEO = re.compile(r"/@([^/]*)(?:/video/([^/]+))?")


class Site:
    def __init__(self, platform: Platform, virtual: bool, chances: dict[Fault, float]) -> None:
        self._platform, self._virtual, self._chances = platform, virtual, chances
        self._codec = WebCodec(load_web_profile(simulated=True))
        self._page = (PAGES / "site.html").read_text().replace("SCRIPT", (PAGES / "site.js").read_text())
        self._visiting: dict[str, Registration] = {}

    def visit(self, device: str, truth: Truth, clock: Clock) -> str:
        """Expect a browser, and return the password of the stand-in person, who has signed up by now."""
        platform = self._platform
        registration = platform.disk.find(Registration, device)
        if registration is None:
            registration = Registration(device, truth, clock.now_ms(), {}, new_id())
            platform.register(registration)
        seed = f"{registration.truth.seed}/visit/{len(platform.disk.log(device))}"
        platform.connect(registration, clock, Faults(self._chances, seed))
        self._visiting[device] = registration
        return registration.key

    def leave(self, device: str) -> None:
        if registration := self._visiting.pop(device, None):
            self._platform.disconnect(registration)

    def handle(self, request: Request, region: str) -> Response:
        if request.path == "/login":
            return self._log_in(pairs(request.query).get("password"))
        account = self._platform.signed_in(request)
        if endpoint := self._codec.endpoint(request.path):
            try:
                return self._answer(account, request, endpoint, region)
            except InputError:
                return Refused("unreadable body").response
            except Refused as refused:
                return refused.response
        if account and request.path == "/sandbox/clock":
            return json_response(account.clock.now_ms())
        scope = self._scope(account, request, region) if account else {}
        if scope is None:
            return Response(status=404)
        data = json.dumps({"__DEFAULT_SCOPE__": scope}).replace("<", "\\u003c")
        return Response(
            (("Content-Type", "text/html; charset=utf-8"),), self._page.replace("EMBEDDED", data).encode()
        )

    def _log_in(self, password: str | None) -> Response:
        headers = [("Location", "/foryou")] + [
            ("Set-Cookie", f"sessionid={it.session}; Max-Age={YEAR_SECONDS}; Path=/; Secure; HttpOnly")
            for it in list(self._visiting.values())
            if it.key == password
        ]
        return Response(tuple(headers), status=302)

    def _scope(self, account: PlatformAccount, request: Request, region: str) -> dict[str, Any] | None:
        """What a page embeds, or None if there is no such page."""
        user = account.registration.user_id
        scope: dict[str, Any] = {
            "webapp.app-context": {"region": region, "odinId": user, "virtual": self._virtual}
        }
        if request.path in ("/", "/foryou"):
            items = account.serve(FIRST_BATCH, _language(request), region)
            return scope | {"webapp.updated-items": [as_web_item(item) for item in items]}
        if not (named := _CREATOR_OR_VIDEO.fullmatch(unquote(request.path))):
            return scope if request.path == "/search/video" else None
        items = [*account.catalogue.items, *account.catalogue.ads]
        handle, video = named.groups()
        item = next((it for it in items if (it.video.id == video if video else it.handle == handle)), None)
        if item is None:
            return None
        history = self._platform.disk.history(account.registration.device)
        detail = as_web_item(item)
        detail["digged"] = item.video.id in standing(history, "like")
        detail["author"]["relation"] = int(item.video.author_id in standing(history, "follow"))
        return scope | {"webapp.video-detail" if video else "webapp.user-detail": detail}

    def _answer(
        self, account: PlatformAccount | None, request: Request, endpoint: Endpoint, region: str
    ) -> Response:
        if account is None:
            raise Refused("not logged in", LOGGED_OUT)
        signals = [
            replace(signal, channel="web")
            for signal in self._codec.signals(request, endpoint, account.clock.now_ms())
            if signal.kind != "like" or account.world.records_web_likes
        ]
        if fault := self._platform.fault(account, signals):
            return fault
        account.report(signals)
        query = pairs(request.query)
        answer: dict[str, Any] = {"status_code": 0, "extra": {"logid": secrets.token_hex(17).upper()}}
        if endpoint == "search":
            found = account.recommender.search(
                query.get("keyword", ""), number(query.get("cursor")) or 0, PAGE
            )
            answer |= {"item_list": [as_web_item(item) for item in found], "has_more": 1}
        elif endpoint == "feed":
            items = account.next_page(PAGE, _language(request), region)
            answer |= {"itemList": [as_web_item(item) for item in items], "hasMore": True}
        return json_response(answer)


def _language(request: Request) -> str:
    return re.split(r"[-,;]", request.header("accept-language"))[0]


def as_web_item(item: Item) -> dict[str, Any]:
    video = item.video
    if item.kind == "live":
        return {"id": video.id, "containerType": 2, "liveRoomInfo": {"roomID": video.id}}
    chance = zlib.crc32(video.id.encode())
    return {
        "id": video.id,
        "desc": video.description,
        "isAd": item.kind == "ad",
        "imagePost": {"images": []} if item.kind == "photo" else None,
        "textLanguage": item.language,
        "locationCreated": item.region,
        "author": {
            "id": video.author_id,
            "uniqueId": item.handle,
            "nickname": video.nickname,
            "signature": video.signature,
        },
        "music": {"id": video.music_id},
        "video": {"duration": video.duration_ms / 1000},
        "stats": {
            "playCount": video.play_count,
            "diggCount": video.like_count,
            "shareCount": item.share_count,
            "commentCount": item.comment_count,
        },
        "textExtra": [{"type": 1, "hashtagName": tag} for tag in video.hashtags],
        "videoSuggestWordsList": {
            "video_suggest_words_struct": [{"words": [{"word": word} for word in video.suggested_words]}]
        },
        "sandbox": {"opensDialog": chance % DIALOG_ONE_IN == 1, "leavesIfRejected": chance % 2 == 0},
    }
