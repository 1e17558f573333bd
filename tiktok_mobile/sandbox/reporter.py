"""What the sandbox app tells the platform, with the real app's habits: late, in batches and out of order."""

import json
import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Any
from urllib.parse import urlencode

from tiktok_mobile.clock import Clock
from tiktok_mobile.profile import Endpoint
from tiktok_mobile.records import Item, Page
from tiktok_mobile.sandbox.accounts import Registration
from tiktok_mobile.sandbox.platform import API_HOST, LOG_HOST, MEDIA_HOST
from tiktok_mobile.sandbox.posts import unknown_field
from tiktok_mobile.sandbox.recommender import PAGE
from tiktok_mobile.sandbox.uplink import FORM, Uplink
from tiktok_mobile.traffic.codec import Codec, Trouble
from tiktok_mobile.traffic.exchange import Headers, Request
from tiktok_mobile.traffic.packing import APP_ZSTD

FOR_YOU, SEARCH = "homepage_hot", "search_result"
BATCH, HELD_BACK = 32, 4
ZONE = timezone(timedelta(hours=-5))


@dataclass(frozen=True)
class Post:
    item: Item
    request_id: str
    enter_from: str


class Reporter:
    def __init__(
        self,
        uplink: Uplink,
        registration: Registration,
        codec: Codec,
        clock: Clock,
        rng: random.Random,
        unsent: list[dict[str, Any]],
        on_trouble: Callable[[Trouble], None],
    ) -> None:
        """`unsent` holds app_log's events, which outlast the app's process."""
        self._uplink, self._registration, self._codec, self._clock = uplink, registration, codec, clock
        self._rng, self._unsent, self._on_trouble = rng, unsent, on_trouble
        self._session = str(uuid.uuid4())
        self._events = 0
        self._consumed: list[dict[str, Any]] = []
        self._previous: dict[str, object] = {}
        self._disliked: set[str] = set()
        self._log("app_launch")

    def _send(
        self, endpoint: Endpoint, body: bytes, headers: Headers = FORM, **query: str
    ) -> tuple[Page | None, bool]:
        """The page that came back, and whether the request was accepted."""
        host = LOG_HOST if endpoint == "app_log" else API_HOST
        response = self._uplink.send(host, self._codec.profile.endpoints[endpoint][0], body, headers, **query)
        page, refusal, _ = self._codec.answer(Request(), response, endpoint, 0)
        if refusal and refusal.trouble:
            self._on_trouble(refusal.trouble)
        return page, refusal is None

    def _post_later(self, endpoint: Endpoint, form: dict[str, object], **query: str) -> None:
        def post() -> None:
            self._send(endpoint, urlencode(form).encode(), FORM, **query)

        self._uplink.later(post)

    # Requests for content, made on the uplink's thread

    def feed(self, first: bool) -> list[Post]:
        ids, consumed = self._registration.identifiers, self._consumed[:]
        del self._consumed[: len(consumed)]
        message = self._codec.feed_request(
            type=0,
            count=PAGE,
            pull_type=0 if first else 2,
            gaid=ids["gaid"],
            device_id=int(ids["device_id"]),
            iid=int(ids["iid"]),
            session_id=self._session,
            real_time_client_info_v2={"consumption_data": {"consumption_items": consumed}},
        )
        # An identifier where no schema of ours would look for one.
        hidden = unknown_field(
            900, unknown_field(1, b"kept as it is") + unknown_field(2, ids["openudid"].encode())
        )
        page, _ = self._send(
            "feed", message.SerializeToString() + hidden, (("Content-Type", "application/x-protobuf"),)
        )
        if first:
            self._uplink.send(MEDIA_HOST, "/video.mp4")
        return [Post(item, page.id, FOR_YOU) for item in page.items] if page else []

    def search(self, keyword: str, offset: int) -> list[Post]:
        page, _ = self._send(
            "search", urlencode({"keyword": keyword, "offset": offset, "count": 10}).encode()
        )
        return [Post(item, page.id, SEARCH) for item in page.items] if page else []

    # Reports

    def played(self, post: Post) -> None:
        """It carries the watch time of the video before."""
        form = {
            "item_id": post.item.video.id,
            "play_delta": 1,
            "enter_from": post.enter_from,
            "action_time": self._clock.now_ms() // 1000,
            "request_id": post.request_id,
            "session_id": self._session,
            "first_install_time": self._registration.created_ms // 1000,
        }
        self._post_later("stats", form | self._previous)
        self._previous = {}
        self._log("video_play", post)

    def left(self, post: Post, started_ms: int, to: Post | None) -> None:
        video, now_ms = post.item.video, self._clock.now_ms()
        playtime = now_ms - started_ms
        finished = 0 < video.duration_ms <= playtime
        self._previous = {"pre_item_id": video.id, "pre_item_playtime": playtime} if to else {}
        self._log("play_time", post, duration=str(playtime))
        if finished:
            self._log("video_play_finish", post)
        if post.enter_from == FOR_YOU:
            if to:
                self._log("homepage_hot_slide_up", from_group_id=video.id, to_group_id=to.item.video.id)
            self._consumed.append(
                {
                    "id": video.id,
                    "author_id": video.author_id,
                    "playtime": min(playtime, 2**31 - 1),
                    "start_playing_timestamp": started_ms,
                    "timestamp": now_ms,
                    "log_id": post.request_id,
                    "is_finished": finished,
                    "is_disliked": video.id in self._disliked,
                }
            )
        if len(self._unsent) >= BATCH:
            self.flush(HELD_BACK)

    def disliked(self, post: Post) -> None:
        self._disliked = {post.item.video.id}
        self._post_later("dislike", {"request_id": post.request_id}, aweme_id=post.item.video.id)
        self._log("dislike", post, enter_method="long_press")

    def liked(self, post: Post, on: bool) -> None:
        self._post_later(
            "like", {"aweme_id": post.item.video.id, "type": int(on), "enter_from": post.enter_from}
        )

    def followed(self, post: Post) -> None:
        self._post_later(
            "follow", {"user_id": post.item.video.author_id, "item_id": post.item.video.id, "type": 1}
        )

    def _log(self, event: str, post: Post | None = None, **params: str) -> None:
        if post:
            video = post.item.video
            params |= {
                "group_id": video.id,
                "author_id": video.author_id,
                "request_id": post.request_id,
                "enter_from": post.enter_from,
            }
        now_ms, user = self._clock.now_ms(), self._registration.user_id
        self._events += 1
        self._unsent.append(
            {
                "event": event,
                "params": params,
                "session_id": self._session,
                "datetime": datetime.fromtimestamp(now_ms // 1000, UTC).astimezone(ZONE).isoformat(" ")[:19],
                "local_time_ms": now_ms,
                "tea_event_index": self._events,
                "user_id": int(user),
                "user_unique_id": user,
            }
        )

    def flush(self, keep: int = 0) -> None:
        events = self._unsent[:]
        self._rng.shuffle(events)
        self._unsent[: len(events)], events = events[:keep], events[keep:]
        packing = self._rng.choice((APP_ZSTD, APP_ZSTD, "gzip", ""))
        if events:
            self._uplink.later(lambda: self._upload(events, packing))

    def _upload(self, events: list[dict[str, Any]], packing: str) -> None:
        ids, now_ms = self._registration.identifiers, self._clock.now_ms()
        header = {
            "device_id": ids["device_id"],
            "install_id": ids["iid"],
            "openudid": ids["openudid"],
            "google_aid": ids["gaid"],
        }
        log = {
            "magic_tag": "ss_app_log",
            "header": header,
            "time_sync": {"local_time": now_ms // 1000},
            "_gen_time": now_ms,
            "event_v3": events,
        }
        packed = ("Content-Type", "application/octet-stream;tt-data=b")
        headers: dict[str, Headers] = {
            APP_ZSTD: (packed, ("log-encode-type", "zstd")),
            "gzip": (packed, ("log-encode-type", "gzip"), ("Content-Encoding", "gzip")),
            "": (("Content-Type", "application/json; charset=utf-8"),),
        }
        body = self._codec.with_body(Request(), json.dumps(log).encode(), packing).body
        if not self._send("app_log", body, headers[packing])[1]:
            self._unsent.extend(events)
