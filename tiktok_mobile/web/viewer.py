"""The website as a Viewer. After each key it reads the page, which names the video that is showing."""

from tiktok_mobile.errors import NeedsPerson
from tiktok_mobile.records import ActionKind, Kind, Source, Target
from tiktok_mobile.viewer import Served, Sighting, Viewer
from tiktok_mobile.web.tab import PRESSED, Card, Screen, Tab

TIDY_EVERY = 100
"""After that many cards the page's garbage is collected. Left alone, Chromium lets it pile up for a thousand."""


class WebViewer(Viewer):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab.inbox.account, tab.inbox.note)
        self._tab, self._inbox, self._clock = tab, tab.inbox, tab.inbox.clock
        self._pages, self._gestures = tab.profile.pages, tab.profile.gestures
        self._cards = 0
        self._card: Card | None = None
        self._served: Served | None = None

    def open_feed(self) -> Sighting:
        since_ms = self._clock.now_ms()
        self._open(self._pages.feed)
        return self._arrive("feed", since_ms)

    def open_search(self, query: str) -> Sighting:
        self._open(self._pages.search, query=query)
        results = self._tab.wait_for(f"results for {query!r}", lambda it: "search_result" in it.found)
        since_ms = self._clock.now_ms()
        self._tab.click(results.found["search_result"])
        return self._arrive("search", since_ms)

    def _open(self, page: str, **values: str) -> None:
        # A guest is shown a feed too, which must not pass for the account's.
        if not self._tab.signed_in():
            raise NeedsPerson(self._inbox.account, "logout (its browser has no session)")
        self._tab.open(page, **values)

    def _arrive(self, source: Source, since_ms: int) -> Sighting:
        self._enter(source)
        return self._identify(self._tab.wait_for("a video", lambda it: it.card), since_ms)

    def _identify(self, screen: Screen, since_ms: int) -> Sighting:
        self._cards += 1
        if self._cards % TIDY_EVERY == 0:
            self._tab.run(self._tab.page.request_gc())
        if not (screen.card and screen.card.id) and "live" not in screen.found:
            self._clock.pause(self._gestures.settle_ms)  # for its player, if it gets one
            later = self._tab.look(screen.card)
            screen = later if later.card and not later.moved else screen
        self._card = screen.card
        self._served = self._inbox.find(lambda it: self._fits(it, screen), self._anchor)
        kind: Kind = "live" if "live" in screen.found else "ad" if "ad" in screen.found else "video"
        return self._sighted(self._served, kind, since_ms)

    def _fits(self, served: Served, screen: Screen) -> bool:
        card, item = screen.card, served.item
        if card is None or served.source != self._source:
            return False
        if card.id:
            return item.video.id == card.id
        if self._anchor and served.id < self._anchor.id:
            return False
        if "live" in screen.found:
            return item.kind == "live"
        caption = "".join(item.video.description.split())
        return item.kind != "live" and item.handle == card.handle and caption.startswith(card.caption)

    def _nudge(self, attempt: int) -> Sighting | None:
        since_ms = self._clock.now_ms()
        self._tab.press(self._gestures.next_key)
        screen = self._tab.look(self._card, self._gestures.answer_seconds)
        return self._identify(screen, since_ms) if screen.moved else None

    def act(self, kind: ActionKind) -> bool:
        screen = self._tab.look(self._card)
        if screen.moved or not screen.card or not self._served:
            return False  # never act on an item other than the one that was judged
        if kind == "not_interested":
            return self._reject(screen)
        target = Target.of(kind, self._served.item.video)
        if PRESSED[kind] in screen.found or self._tab.recorder.stands(target):
            return False  # a second click would take it back
        return self._tab.switch(target, self._card, on=True)

    def _reject(self, screen: Screen) -> bool:
        tab, seconds = self._tab, self._gestures.answer_seconds
        if "menu" not in screen.found:
            return False
        tab.click(screen.found["menu"])
        menu = tab.until(lambda it: "not_interested" in it.found, seconds, self._card)
        if not menu or menu.moved:
            tab.press(self._gestures.close_key)
            return False
        since_ms = self._clock.now_ms()
        tab.click(menu.found["not_interested"])
        closed = tab.until(lambda it: "not_interested" not in it.found, seconds)
        # Whether the feed then moves on by itself is unknown.
        if (after := tab.look(self._card, 2 * self._gestures.settle_ms / 1000)).moved:
            self._moved = self._identify(after, since_ms)
        return closed is not None

    def park(self) -> None:
        tab = self._tab
        if self._source == "search":
            tab.press(self._gestures.close_key)
            tab.wait_for("the search results again", lambda it: not it.card)
            self._source = "feed"
        # By the site's own link, since loading another page would lose what this one hasn't reported yet.
        tab.click(tab.wait_for("the link that parks it", lambda it: "park" in it.found).found["park"])
        tab.wait_for("a page without video", lambda it: not it.card and "search_result" not in it.found)
        self._clock.pause(self._gestures.report_ms)
        tab.sync()
