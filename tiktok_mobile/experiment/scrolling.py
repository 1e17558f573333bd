"""One account going through one feed. All the work on a video happens while it plays, never after its time."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import check
from tiktok_mobile.errors import DeviceError, StudyError, TmobileError
from tiktok_mobile.experiment.labeller import Labeller
from tiktok_mobile.experiment.policy import Decision, Rule, decide
from tiktok_mobile.records import COUNTED, ActionKind, Feed, Source, Target
from tiktok_mobile.store import Store
from tiktok_mobile.viewer import Sighting, Viewer

MAX_GAPS_IN_A_ROW = 20
MAX_UNCOUNTED_IN_A_ROW = 50
FIRST_PAGE_MS = 5000
"""How long the opening video may play on while the first page is classified."""

WATCH_ALL = (Rule(watch=1.0),)


class Blind(DeviceError):
    """Nothing on the screen has been recognised since the client started, so starting it again won't help."""


@dataclass
class Scroller:
    store: Store
    feed: Feed
    viewer: Viewer
    inbox: Inbox
    labeller: Labeller
    skip_ms: int
    seed: int
    stop: threading.Event
    on_video: Callable[[], None]

    def __post_init__(self) -> None:
        self._standing = set(self.store.standing_actions(self.feed.account))

    def run(self, rules: Sequence[Rule], query: str, results: int, region: str) -> None:
        """Watch that many search results, then go through For You. It takes up where an earlier try stopped."""
        self.inbox.feed, self.inbox.on_videos = self.feed.id, self.labeller.submit
        try:
            if (done := self.store.count_shown(self.feed.id, "search")) < results:
                with self._parked_afterwards():
                    self._scroll(
                        self._past(self.viewer.open_search(query), done), "search", WATCH_ALL, done, results
                    )
            if (done := self.store.count_shown(self.feed.id, "feed")) < self.feed.wanted:
                with self._parked_afterwards():
                    self._scroll(self._lead_in(region), "feed", rules, done, self.feed.wanted)
        finally:
            self.inbox.feed = None

    @contextmanager
    def _parked_afterwards(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            with suppress(TmobileError):  # the first error is the one to tell
                self.viewer.park()
            with suppress(TmobileError):
                if missed := self.inbox.reconcile("other"):
                    self.inbox.note(
                        "interrupted", f"{missed} played as the feed broke off, and aren't counted"
                    )
            raise
        self.viewer.park()
        self._reconcile()

    def _past(self, sighting: Sighting, count: int) -> Sighting:
        """A search starts from its first result again."""
        for _ in range(count):
            self.inbox.record(sighting, "other")
            sighting = self.viewer.advance()
        return sighting

    def _lead_in(self, region: str) -> Sighting:
        """The video that a client opens with has played for an unknown time, so the feed starts after it."""
        self.inbox.record(self.viewer.open_feed(), "preamble")
        self.inbox.reconcile("preamble")
        if region and self.inbox.region and region != self.inbox.region:
            raise StudyError(
                f"{self.feed.account} should be in {region}, and the platform places it in {self.inbox.region}. "
                f"Mend proxies.{region} in tmobile.toml, then repeat the command."
            )
        if region and not self.inbox.region:
            self.inbox.note("region_unchecked", f"the platform named no region to compare with {region}")
        clock = self.inbox.clock
        self.labeller.catch_up(clock.patience(clock.now_ms() + FIRST_PAGE_MS))
        return self.viewer.advance()

    def _scroll(
        self, sighting: Sighting, source: Source, rules: Sequence[Rule], done: int, wanted: int
    ) -> None:
        gaps, uncounted, recognised = 0, 0, False
        while done < wanted:
            counted = sighting.kind in COUNTED
            gaps = 0 if sighting.served else gaps + counted
            uncounted = 0 if counted else uncounted + 1
            recognised |= counted and sighting.served is not None
            if gaps > MAX_GAPS_IN_A_ROW or uncounted > MAX_UNCOUNTED_IN_A_ROW:
                raise (DeviceError if recognised else Blind)(
                    f"The screen of {self.feed.account} keeps showing what no captured feed holds as a video. "
                    "`tmobile doctor` tells whether the proxy, the schema or the selectors are at fault."
                )
            sighting = self._view(sighting, source, rules, done)
            done += counted
        # A video's watch time is reported with the next one, so one more has come up.
        self.inbox.record(sighting, "preamble")

    def _view(self, sighting: Sighting, source: Source, rules: Sequence[Rule], position: int) -> Sighting:
        """Give one item its time and its actions, and return the next."""
        since_ms, served = sighting.since_ms, sighting.served
        if served is None and sighting.kind not in COUNTED:
            self.inbox.note("unserved", f"an item that the feed didn't bring ({sighting.kind})")
            self._wait(since_ms + self.skip_ms)
            return self.viewer.advance()
        on_topic, in_feed = None, source == "feed" and sighting.kind in COUNTED
        if served is None:
            self.inbox.note("gap", f"the screen at position {position + 1} fits no served video")
        elif in_feed:
            on_topic = self.labeller.label(
                served.item.video, self.inbox.clock.patience(since_ms + self.skip_ms)
            )
        feed, item = self.feed, served.item if served else None
        seed = f"{self.seed}/{feed.run}/{feed.phase}/{feed.role}"
        decision = decide(
            rules, item, on_topic, skip_ms=self.skip_ms, seed=seed, place=position, n=feed.wanted
        )
        shown = self.inbox.record(sighting, source, on_topic, decision.targeted, decision.watch_ms)
        self._reconcile()
        if in_feed:
            self.on_video()
        ended_ms = self._watch(shown, sighting, decision)
        following = self.viewer.advance()
        self.store.end_shown(shown, (ended_ms or following.since_ms) - since_ms)
        return following

    def _watch(self, shown: int, sighting: Sighting, decision: Decision) -> int | None:
        """Likes and follows fall within the watch time. Not interested ends it, at the moment returned."""
        since_ms, served = sighting.since_ms, sighting.served
        for kind in decision.actions:
            if kind == "not_interested" or not served:
                continue
            # A creator can be followed only once, and a second like would take the first back.
            if (target := Target.of(kind, served.item.video)) not in self._standing:
                self._wait(since_ms + decision.watch_ms // 2)
                if self._act(shown, kind):
                    self._standing.add(target)
        self._wait(since_ms + decision.watch_ms)
        if "not_interested" not in decision.actions:
            return None
        ended_ms = self.inbox.clock.now_ms()
        self._act(shown, "not_interested")
        return ended_ms

    def _act(self, shown: int, kind: ActionKind) -> bool:
        action = self.store.add_action(shown, kind, self.inbox.clock.now_ms())
        done = self.viewer.act(kind)
        self.store.set_action_state(action, "done" if done else "failed")
        return done

    def _wait(self, until_ms: int) -> None:
        self.inbox.clock.sleep_until(until_ms, self.stop)
        check(self.stop)
        self.inbox.check()

    def _reconcile(self) -> None:
        if missed := self.inbox.reconcile("other"):
            self.inbox.note("double_swipe", f"{missed} played without being seen, and aren't counted")
