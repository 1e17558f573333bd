"""One run of the sandbox's app, from launch until it is stopped: its screens and what touching them does."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from tiktok_mobile.sandbox.accounts import Registration
from tiktok_mobile.sandbox.reel import Reel
from tiktok_mobile.sandbox.reporter import Post, Reporter
from tiktok_mobile.sandbox.uplink import System, Uplink
from tiktok_mobile.sandbox.widgets import Widget, translate, widget_at
from tiktok_mobile.traffic.codec import Codec, Trouble

Place = Literal["feed", "profile", "search", "results", "result"]

ONBOARDING = (
    ("Create a username", "Skip"),
    ("Choose your interests", "Skip"),
    ("Find contacts", "Don't allow"),
)
WALLS = {"challenge": "Verify to continue", "ban": "Your account was banned", "logout": "Log in to TikTok"}
POPUP_CHANCE = 0.01
CAPTION_LENGTH = 90


class AppData(Struct):
    """What the app keeps on its phone."""

    launches: int = 0
    onboarded: int = 0
    unsent: list[dict[str, Any]] = []
    liked: set[str] = set()
    followed: set[str] = set()


class App:
    def __init__(
        self, system: System, registration: Registration, data: AppData, codec: Codec, place: Place
    ) -> None:
        data.launches += 1
        seed = f"{registration.truth.seed}/launch/{data.launches}"
        self._system, self._data, self._rng = system, data, random.Random(seed)
        self._uplink = Uplink(system, registration)
        self._wall: str | None = None
        self._reporter = Reporter(
            self._uplink,
            registration,
            codec,
            system.clock,
            random.Random(f"{seed}/log"),
            data.unsent,
            self._trouble,
        )
        self._feed = self._reel(lambda loaded: self._reporter.feed(not loaded), random.Random(f"{seed}/drop"))
        self._results: Reel | None = None
        self._place: Place = place
        self._overlay: Literal["popup", "sheet"] | None = None
        self._query = ""
        self._reporter.flush(keep=len(data.unsent) - 1)
        self._go(place)

    def _reel(self, load: Callable[[int], list[Post]], rng: random.Random | None) -> Reel:
        return Reel(load, self._uplink, self._reporter, self._system.clock, rng)

    def _trouble(self, trouble: Trouble) -> None:
        self._wall = WALLS.get(trouble, self._wall)

    def stop(self) -> None:
        """As when its process is killed: the playing video's time is never reported."""
        self._uplink.close()

    @property
    def _playing(self) -> Reel | None:
        if self._data.onboarded < len(ONBOARDING):
            return None
        return {"feed": self._feed, "result": self._results}.get(self._place)

    def _go(self, place: Place) -> None:
        if self._playing:
            self._playing.pause()
        self._place, self._overlay = place, None
        if self._playing:
            self._playing.play()
        elif place == "profile":
            self._reporter.flush()

    # Gestures

    def swipe_up(self) -> None:
        if self._playing and not self._overlay and not self._wall:
            self._playing.advance()
            if self._rng.random() < POPUP_CHANCE:
                self._overlay = "popup"

    def tap(self, y: int) -> None:
        widget = widget_at(self.widgets(), y)
        if widget and widget.tap:
            widget.tap()

    def long_press(self) -> None:
        if self._playing and not self._overlay:
            self._overlay = "sheet"

    def back(self) -> None:
        behind: dict[Place, Place] = {"result": "results", "results": "search", "search": "feed"}
        if self._overlay:
            self._overlay = None
        else:
            self._go(behind.get(self._place, "feed"))

    def type(self, text: str) -> None:
        self._query = text

    # Screens

    def _text(self, english: str, tap: Callable[[], None] | None = None, kind: str = "TextView") -> Widget:
        return Widget(text=translate(english, self._system.language), kind=kind, tap=tap)

    def _icon(self, english: str, tap: Callable[[], None] | None = None) -> Widget:
        return Widget(desc=translate(english, self._system.language), kind="ImageView", tap=tap)

    def widgets(self) -> list[Widget]:
        if self._wall:
            return [self._text(self._wall), self._icon("Close")]
        if self._data.onboarded < len(ONBOARDING):
            title, button = ONBOARDING[self._data.onboarded]
            return [self._text(title), self._text(button, self._onboard)]
        post = self._playing.current if self._playing else None
        if self._overlay == "sheet" and post:
            return [
                Widget(desc="Bottom sheet"),
                self._text("Report"),
                self._text("Not interested", partial(self._dislike, post)),
            ]
        below = self._page() + (self._player(post) if post else [])
        if self._overlay == "popup":
            # A friend suggestion, with a Not interested of its own. What lies under it can't be touched.
            card = [
                self._text("Follow your friends"),
                self._text("Not interested"),
                self._text("Not now", self.back),
            ]
            return card + [Widget(it.text, it.desc, it.id, it.kind) for it in below]
        return below

    def _page(self) -> list[Widget]:
        tabs = [
            self._icon("Home", partial(self._go, "feed")),
            self._icon("Profile", partial(self._go, "profile")),
        ]
        if self._place == "feed":
            return [self._text("For You"), self._icon("Search", partial(self._go, "search")), *tabs]
        if self._place == "search":
            return [Widget(self._query, kind="EditText"), self._text("Search", self._search, "Button")]
        if self._place == "results":
            tiles = (
                [Widget(id="cover", tap=partial(self._go, "result"))]
                if self._results and self._results.waiting
                else []
            )
            return [self._text("Top"), self._text("Videos"), *tiles]
        return tabs if self._place == "profile" else []

    def _player(self, post: Post) -> list[Widget]:
        video = post.item.video
        if post.item.kind == "live":
            return [self._text("Tap to watch LIVE")]
        caption = video.description
        widgets = [
            Widget(desc="Video", id="long_press_layout", kind="FrameLayout"),
            Widget(video.nickname, id="title"),
            Widget(
                caption if len(caption) <= CAPTION_LENGTH else f"{caption[:CAPTION_LENGTH]}...more", id="desc"
            ),
            self._icon(
                "Video liked" if video.id in self._data.liked else "Like video", partial(self._like, post)
            ),
        ]
        if video.author_id not in self._data.followed:
            widgets.append(Widget(desc="Follow creator", id="follow", tap=partial(self._follow, post)))
        return [*widgets, self._text("Sponsored")] if post.item.kind == "ad" else widgets

    def _onboard(self) -> None:
        self._data.onboarded += 1
        self._go(self._place)

    def _search(self) -> None:
        self._results = self._reel(partial(self._reporter.search, self._query), None)
        self._results.prefetch()
        self._go("results")

    def _dislike(self, post: Post) -> None:
        self._overlay = None
        self._reporter.disliked(post)
        if self._playing and self._rng.random() < 0.5:  # whether the real feed moves on by itself is unknown
            self._playing.advance()

    def _like(self, post: Post) -> None:
        self._data.liked ^= {post.item.video.id}
        self._reporter.liked(post, post.item.video.id in self._data.liked)

    def _follow(self, post: Post) -> None:
        self._data.followed.add(post.item.video.author_id)
        self._reporter.followed(post)
