"""Where one account's traffic arrives. It keeps what was served and reconciles that with what we saw."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile

from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import NeedsPerson
from tiktok_mobile.records import COUNTED, Event, Page, Signal, Source, Video
from tiktok_mobile.store import Store
from tiktok_mobile.traffic.codec import Decoded
from tiktok_mobile.viewer import Served, Sighting

WINDOW = 400
"""How many served items are remembered. The app shows nothing older, so memory stays flat."""

SAME_MOMENT_MS = 2500
"""Reports give whole seconds, by another machine's clock."""


@dataclass
class _Recorded:
    id: int
    sighting: Sighting


class Inbox:
    def __init__(self, store: Store, account: str, clock: Clock) -> None:
        self.account, self.clock = account, clock
        self._store = store
        self._lock = threading.Lock()
        self._served: deque[Served] = deque()
        self._by_video: dict[str, list[Served]] = {}
        self._remember(Served(*row) for row in store.latest_served(account, WINDOW))
        self._unexplained: list[Served] = []
        self._recorded: deque[_Recorded] = deque(maxlen=WINDOW)
        self._problems: set[str] = set()
        self._trouble: str | None = None
        self.feed: int | None = None
        """The feed that pages and events now belong to."""
        self.on_videos: Callable[[Sequence[Video]], None] = lambda _: None
        self.check_capture: Callable[[], None] = lambda: None
        self.signed_in = False
        self.region = ""
        self.pages = 0

    def _remember(self, items: Iterable[Served]) -> None:
        for served in items:
            self._served.append(served)
            self._by_video.setdefault(served.item.video.id, []).append(served)
        while len(self._served) > WINDOW:
            video = self._served.popleft().item.video.id
            del self._by_video[video][0]
            if not self._by_video[video]:
                del self._by_video[video]

    def note(self, kind: str, detail: str = "") -> None:
        self._store.add_event(Event(self.account, self.clock.now_ms(), kind, detail, self.feed))

    def check(self) -> None:
        """Raise if the platform has asked for a person, or traffic is no longer being recorded."""
        self.check_capture()
        if self._trouble:
            raise NeedsPerson(self.account, self._trouble)

    # From the traffic, on the proxy's thread

    def receive(self, decoded: Decoded) -> None:
        if decoded.origin != "app":
            return  # whoever sent it has the answer
        self.signed_in = decoded.signed_in
        if decoded.problem and decoded.problem not in self._problems:
            self._problems.add(decoded.problem)
            self.note("undecoded", f"{decoded.endpoint}: {decoded.problem}")
        if decoded.refusal:
            self.note("refused", f"{decoded.endpoint}: {decoded.refusal.reason}")
            if decoded.refusal.trouble:
                self._trouble = decoded.refusal.describe()
            return
        if decoded.page:
            self.add_page(decoded.page, decoded.id)
        if decoded.signals:
            self.add_signals(decoded.signals, decoded.id)

    def add_page(self, page: Page, origin: str) -> None:
        ids = self._store.add_page(self.account, page, self.feed, origin)
        if ids is None:
            return
        self.on_videos([item.video for item in page.items if item.kind in COUNTED])
        with self._lock:
            self._remember(Served(key, item, page.source) for key, item in zip(ids, page.items, strict=True))
            self.region = page.region or self.region
            self.pages += 1

    def add_signals(self, signals: Sequence[Signal], origin: str) -> None:
        self._store.add_signals(self.account, origin, signals)
        with self._lock:
            for signal in signals:
                if signal.kind == "play":
                    self._mark_played(signal)

    def _mark_played(self, play: Signal) -> None:
        # A play is reported on several channels, some of them late, and a video can be served twice.
        same = self._by_video.get(play.video_id, [])
        if any(it.played_ms is not None and abs(it.played_ms - play.at_ms) < SAME_MOMENT_MS for it in same):
            return
        if unplayed := [served for served in same if served.played_ms is None]:
            served = max(unplayed, key=lambda it: (it.shown, it.id))
            served.played_ms = play.at_ms
            self._unexplained.append(served)

    # From the screen, on the account's thread

    def find(self, fits: Callable[[Served], bool], after: Served | None) -> Served | None:
        """The unshown item that the screen is showing, given the one before it.

        Captions repeat, so order breaks ties, unless the traffic has already said which one played.
        """
        with self._lock:
            ahead = list(takewhile(lambda it: it.id > after.id, reversed(self._served))) if after else []
            # After a launch the app starts on its newest page, or on one that an earlier launch left unshown.
            candidates = chain(reversed(self._unexplained), reversed(ahead), reversed(self._served))
            return next((it for it in candidates if not it.shown and it is not after and fits(it)), None)

    def record(
        self,
        sighting: Sighting,
        source: Source,
        on_topic: bool | None = None,
        targeted: bool = False,
        intended_ms: int | None = None,
    ) -> int:
        """Store a sighting as shown, and return its row."""
        served = sighting.served
        key = self._store.add_shown(
            *(self.account, self.feed, source, served.id if served else None, sighting.since_ms),
            on_topic=on_topic,
            targeted=targeted,
            intended_ms=intended_ms,
        )
        if served:
            served.shown = True
        self._recorded.append(_Recorded(key, sighting))
        return key

    def reconcile(self, source: Source) -> int:
        """Account for plays that the traffic reports and we didn't see, as shown from `source`; count those.

        Call it only while the screen's item is recorded. It uses what has arrived, and never waits.
        """
        with self._lock:
            unexplained, self._unexplained = self._unexplained, []
        missed = 0
        for served in unexplained:
            if served.shown or served.played_ms is None:
                continue
            served.shown = True
            if mistaken := self._mistaken_for(served, served.played_ms):
                self._store.correct_shown(mistaken.id, served.id)
                mistaken.sighting = Sighting(served, served.item.kind, mistaken.sighting.since_ms)
                self.note("mismatch", f"the traffic names {served.item.video.id}, which the screen didn't")
            else:
                self._store.add_shown(self.account, self.feed, source, served.id, served.played_ms)
                missed += 1
        return missed

    def _mistaken_for(self, played: Served, at_ms: int) -> _Recorded | None:
        """The gap at that moment, or an item with the same caption that never played."""

        def could_be(seen: Served | None) -> bool:
            return seen is None or (
                seen.played_ms is None and seen.item.video.description == played.item.video.description
            )

        def distance(recorded: _Recorded) -> int:
            return abs(recorded.sighting.since_ms - at_ms)

        near = [it for it in self._recorded if distance(it) < SAME_MOMENT_MS and could_be(it.sighting.served)]
        return min(near, key=distance, default=None)
