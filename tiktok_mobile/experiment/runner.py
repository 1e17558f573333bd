"""Runs a registered experiment, or what is left of it. The accounts of a phase run at the same time."""

import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from itertools import groupby, pairwise

from tiktok_mobile.clock import check
from tiktok_mobile.errors import DeviceError, NeedsPerson
from tiktok_mobile.experiment.design import Design, Role
from tiktok_mobile.experiment.lab import Lab, Progress
from tiktok_mobile.experiment.labeller import Labeller
from tiktok_mobile.experiment.parallel import together
from tiktok_mobile.experiment.scrolling import Blind, Scroller
from tiktok_mobile.records import Event, Experiment, Feed, Video
from tiktok_mobile.topics import Classifier

MAX_RESTARTS_IN_A_ROW = 4
RESTART_WAIT_MS = 2000
HOUR_MS = 3_600_000


class Runner:
    def __init__(
        self, lab: Lab, experiment: Experiment, classifier: Classifier | None, progress: Progress
    ) -> None:
        self._lab, self._store, self._experiment, self._progress = lab, lab.store, experiment, progress
        self._design = Design.model_validate(experiment.design)
        self._feeds = self._store.feeds(experiment.id)
        self._by_seat: dict[tuple[int, str | None], list[Feed]] = {}
        for feed in self._feeds:
            self._by_seat.setdefault((feed.run, feed.role), []).append(feed)
        self._labeller = Labeller(self._store, classifier)
        self._stop = threading.Event()

    def run(self) -> None:
        with closing(self._labeller):
            for feed in self._feeds:
                self._progress.videos(feed.phase, self._done(feed))
            steps = self._steps_left()
            for feeds, following in pairwise([*steps, []]):
                staying: set[str] = set()
                try:
                    self._run_phase(feeds)
                    if following and not self._design.phases[following[0].phase - 1].wait_hours:
                        staying = {feed.account for feed in following}
                finally:
                    for feed in feeds:
                        if feed.account not in staying:
                            self._lab.account(feed.account).release()
        self._store.finish_experiment(self._experiment.id)

    def _steps_left(self) -> list[list[Feed]]:
        """The unfinished feeds, by run and phase. It raises if one's account is paused."""
        left = [feed for feed in self._feeds if feed.state != "done" and not self._given_up(feed)]
        for record in (self._lab.account(feed.account).record for feed in left):
            if record.paused:
                raise NeedsPerson(record.name, record.paused)
        return [list(feeds) for _, feeds in groupby(left, key=lambda feed: (feed.run, feed.phase))]

    def _role(self, feed: Feed) -> Role:
        return self._design.phases[feed.phase - 1].roles[feed.role]

    def _done(self, feed: Feed) -> int:
        return self._store.count_shown(feed.id, "fetch" if self._role(feed).fetch else "feed")

    def _donor(self, feed: Feed) -> list[Feed]:
        """The earlier feeds of the account that this feed's account is a clone of."""
        role = self._design.first(feed.role)[1].clone
        run = 1 if role and self._design.first(role)[0].shared else feed.run
        return [it for it in self._by_seat.get((run, role), ()) if it.phase < feed.phase]

    def _given_up(self, feed: Feed) -> bool:
        """A retired account is left out, and so are the clones of a history that it didn't finish."""
        return self._lab.account(feed.account).record.retired or any(
            it.state != "done" and self._given_up(it) for it in self._donor(feed)
        )

    def _run_phase(self, feeds: list[Feed]) -> None:
        run, number = feeds[0].run, feeds[0].phase
        hours = self._design.phases[number - 1].wait_hours
        if hours:
            self._progress.step(run, number, f"waiting until {hours:g} h after the last phase")
        ended_ms = self._store.phase_ended_ms(self._experiment.id, run, number - 1)
        self._align(feeds, ended_ms + round(hours * HOUR_MS) if ended_ms else 0)
        for feed in feeds:
            self._lab.account(feed.account).move(self._role(feed).language, self._role(feed).region)
        if clones := [feed for feed in feeds if self._role(feed).clone and feed.state == "planned"]:
            self._progress.step(run, number, "cloning")
            self._together(self._clone, clones)
        self._together(self._connect, [feed for feed in feeds if not self._role(feed).fetch])
        self._align(feeds, 0)
        self._progress.step(run, number, "fetching" if self._role(feeds[0]).fetch else "scrolling")
        self._together(self._run_feed, feeds)

    def _align(self, feeds: Iterable[Feed], not_before_ms: int) -> None:
        clocks = [self._lab.account(feed.account).clock for feed in feeds]
        start_ms = max(not_before_ms, *(clock.now_ms() for clock in clocks))
        for clock in clocks:
            clock.sleep_until(start_ms)

    def _together(self, work: Callable[[Feed], None], feeds: list[Feed]) -> None:
        together(partial(self._with_restarts, work), feeds, self._stop, len(feeds))

    def _with_restarts(self, work: Callable[[Feed], None], feed: Feed) -> None:
        subject, failures, done = self._lab.account(feed.account), 0, self._done(feed)
        while True:
            try:
                return work(feed)
            except Blind:
                raise
            except DeviceError as error:
                before, done = done, self._done(feed)
                failures = 1 if done > before else failures + 1
                self._note(feed, "restart", str(error).split(". ")[0])
                subject.release()
                if failures > MAX_RESTARTS_IN_A_ROW:
                    raise
                subject.clock.pause(RESTART_WAIT_MS * 2 ** (failures - 1), self._stop)
                check(self._stop)

    def _note(self, feed: Feed, kind: str, detail: str) -> None:
        now_ms = self._lab.account(feed.account).clock.now_ms()
        self._store.add_event(Event(feed.account, now_ms, kind, detail, feed.id))

    def _clone(self, feed: Feed) -> None:
        donor = self._donor(feed)[0].account
        self._lab.account(feed.account).receive_clone(donor, self._design.recorded_pace, self._stop)

    def _connect(self, feed: Feed) -> None:
        """Devices take different times to start, and the feeds must not."""
        if feed.state == "running":
            self._note(feed, "resumed", f"after {self._done(feed)} of {feed.wanted} videos")
        with self._lab.account(feed.account).browsing():
            pass

    def _run_feed(self, feed: Feed) -> None:
        self._store.set_feed_state(feed.id, "running")
        if self._role(feed).fetch:
            self._fetch(feed)
        else:
            self._scroll(feed)
        self._labeller.submit(self._store.shown_videos(feed.id))  # any that a crash left unlabelled
        self._labeller.catch_up()
        self._store.set_feed_state(feed.id, "done", self._lab.account(feed.account).clock.now_ms())

    def _fetch(self, feed: Feed) -> None:
        def on_video(video: Video) -> None:
            self._labeller.submit([video])
            self._progress.videos(feed.phase, 1)

        if left := feed.wanted - self._done(feed):
            known = {video.id for video in self._store.shown_videos(feed.id)}
            self._lab.account(feed.account).fetch_into(feed.id, left, known, self._stop, on_video)

    def _scroll(self, feed: Feed) -> None:
        role, topic = self._role(feed), self._experiment.topic
        with self._lab.account(feed.account).browsing() as (viewer, inbox):
            Scroller(
                self._store,
                feed,
                viewer,
                inbox,
                self._labeller,
                skip_ms=round(self._design.skip_seconds * 1000),
                seed=self._experiment.seed,
                stop=self._stop,
                on_video=partial(self._progress.videos, feed.phase, 1),
            ).run(self._design.rules(role), topic["keywords"][0] if topic else "", role.search, role.region)
