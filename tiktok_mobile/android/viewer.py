"""The app as a Viewer. After each gesture it reads the screen, since uiautomator2 may drop or repeat one."""

from collections.abc import Callable
from contextlib import suppress

from tiktok_mobile.android.app import App
from tiktok_mobile.android.screen import Screen
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError
from tiktok_mobile.records import ActionKind, Source
from tiktok_mobile.viewer import Served, Sighting, Viewer


class AppViewer(Viewer):
    def __init__(self, app: App, sync: Callable[[], object]) -> None:
        """`sync` returns once all the traffic that has passed the proxy is in the inbox."""
        super().__init__(app.inbox.account, app.inbox.note)
        self._app, self._sync = app, sync
        self._inbox, self._clock, self._selectors = app.inbox, app.inbox.clock, app.selectors
        self._gestures = app.profile.gestures
        self._screen: Screen

    def open_feed(self) -> Sighting:
        since_ms = self._clock.now_ms()
        self._app.restart()
        return self._arrive("feed", since_ms)

    def open_search(self, query: str) -> Sighting:
        app, selectors = self._app, self._selectors
        app.restart()
        app.press("the search icon", selectors.search)
        _, box = app.wait_for("the search field", selectors.search_field)
        # setText needs no keyboard app, and takes any script.
        app.phone.ui("type", lambda ui: ui(className=box["class"]).set_text(query))
        app.press("the search button", selectors.search_button)
        app.press("the Videos tab", selectors.search_videos)
        _, result = app.wait_for(f"results for {query!r}", selectors.search_result)
        self._sync()
        self._inbox.reconcile("preamble")
        since_ms = self._clock.now_ms()
        app.tap(result)
        return self._arrive("search", since_ms)

    def _arrive(self, source: Source, since_ms: int) -> Sighting:
        self._enter(source)
        self._screen = self._player()
        self._sync()
        return self._sighted(self._identify(self._screen), self._screen.kind, since_ms)

    def _player(self) -> Screen:
        return self._app.wait_for("a video", self._selectors.player)[0]

    def _identify(self, screen: Screen) -> Served | None:
        return self._inbox.find(lambda it: it.source == self._source and screen.shows(it.item), self._anchor)

    def _look(self, since_ms: int, *, swiped: bool) -> Sighting | None:
        """What the screen has moved on to, or None if it hasn't."""
        self._clock.pause(self._gestures.settle_ms)
        screen = self._player()
        unchanged = screen.same_as(self._screen)
        served = self._identify(screen)
        if served is None or unchanged:
            self._sync()
            served = self._identify(screen)
        if unchanged:
            # Two items in a row can read the same, when both have no caption, say.
            is_next = swiped and served and self._anchor and served.id == self._anchor.id + 1
            if not (is_next or (served and served.played_ms is not None)):
                return None
        self._screen = screen
        return self._sighted(served, screen.kind, since_ms)

    def _nudge(self, attempt: int) -> Sighting | None:
        width, height = self._screen.size
        path = (width // 2, height * 7 // 10, width // 2, height * 2 // 10)
        self._clock.pause(500 * attempt)
        since_ms = self._clock.now_ms()
        # With its reply lost, only the screen can say whether the swipe happened.
        with suppress(DeviceError):
            self._app.phone.ui("swipe", lambda ui: ui.swipe(*path, steps=self._gestures.swipe_steps))
        if not (sighting := self._look(since_ms, swiped=True)):
            self._inbox.check()
        return sighting

    def act(self, kind: ActionKind) -> bool:
        selectors = self._selectors
        screen = self._player()
        if not screen.same_as(self._screen):
            return False  # never act on an item other than the one that was judged
        if kind == "not_interested":
            return self._reject(screen)
        if kind == "like" and screen.find(selectors.liked):
            return False  # a second tap would take it back
        if not (button := screen.find(selectors.like if kind == "like" else selectors.follow)):
            return False
        self._app.tap(button)
        self._clock.pause(self._gestures.settle_ms)
        after = self._player()
        return bool(after.find(selectors.liked)) if kind == "like" else not after.find(selectors.follow)

    def _reject(self, screen: Screen) -> bool:
        app, selectors = self._app, self._selectors
        width, height = screen.size
        seconds = self._gestures.long_press_ms / 1000
        app.phone.ui("long press", lambda ui: ui.long_click(width // 2, height * 4 // 10, seconds))
        # A friend suggestion has a button with the same words, so the sheet must be open first.
        menus = (app.dump() for _ in polls(2))
        menu = next((it for it in menus if it.find(selectors.sheet)), None)
        entry = menu and menu.find(selectors.not_interested)
        if not entry:
            if menu:
                app.back()
            return False
        since_ms = self._clock.now_ms()
        app.tap(entry)
        self._moved = self._look(since_ms, swiped=False)
        return True

    def park(self) -> None:
        app = self._app
        if self._source == "search":
            for _ in range(3):  # the player, the results and the search field hide the tabs
                if not app.dump().find(self._selectors.park):
                    app.back()
        app.press("the tab that parks it", self._selectors.park)
        app.wait_for("a screen without video", self._selectors.park, without=self._selectors.player)
        self._clock.pause(self._gestures.report_ms)
        self._sync()
