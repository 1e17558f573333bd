"""An account of an open study."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import Clock, SystemClock
from tiktok_mobile.cloning.client import Pace, SignedClient
from tiktok_mobile.cloning.fetch import fetch_feed
from tiktok_mobile.errors import NeedsPerson, StudyError
from tiktok_mobile.records import Account, Event, Target, Video
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import capture_files, read_recording
from tiktok_mobile.study.driver import Session
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Exchange
from tiktok_mobile.viewer import Viewer

if TYPE_CHECKING:
    from tiktok_mobile.study.study import Study


class StudyAccount:
    """Its device starts when it is first needed, and stops at `release` or when the study closes."""

    def __init__(self, study: "Study", record: Account) -> None:
        self._study, self.record, self.name = study, record, record.name
        self.store: Store = study.store
        self._held = ExitStack()
        self._connected: tuple[Session, Inbox] | None = None

    def __repr__(self) -> str:
        return f"<account {self.name}>"

    def fetch_feed(self, n: int = 200) -> list[Video]:
        """The next `n` videos of its For You feed, without repeats. No watch signal is sent."""
        return fetch_feed(self, n)

    def undo(self) -> list[Target]:
        """Take back its likes and follows, and return them."""
        standing, undone = self.store.standing_actions(self.name), []
        if standing:
            with self.session() as (session, _):
                for target in session.undo(list(standing)):
                    for action in standing[target]:
                        self.store.set_action_state(action, "undone")
                    undone.append(target)
        return undone

    def resume(self) -> None:
        """Say that a person has settled whatever paused it."""
        if self.record.paused:
            self._note("resumed", f"by a person, after: {self.record.paused}")
        self._update(paused=None, retired=False)

    def attend(self) -> None:
        """Show its app or browser to a person, paused or not, until they close it or press Ctrl-C."""
        self.require_device()
        self.release()
        inbox = Inbox(self.store, self.name, self.clock)
        self._study.driver(self.record.client).attend(self, inbox, self._study.tell)

    def retire(self) -> None:
        """Give it up. Experiments go on without it, and report its feeds as unfinished."""
        self._note("retired", self.record.paused or "")
        self._update(retired=True)

    def release(self) -> None:
        self._connected = None
        self._held.close()

    # For the runner and the cloner

    @property
    def codec(self) -> Codec:
        return self._study.codec

    @cached_property
    def clock(self) -> Clock:
        return self._study.driver(self.record.client).clock(self.record)

    @cached_property
    def pace(self) -> Pace:
        return Pace(self.clock, self._study.settings.pace)

    def recording(self) -> Iterator[Exchange]:
        return read_recording(capture_files(self.store.folder, self.name))

    def sign_in(self) -> None:
        with self.session() as (session, inbox):
            identity = session.sign_in(self._study.tell)
            inbox.check()
        for other in self.store.accounts():
            shared = [name for name, value in identity.items() if other.identity.get(name) == value]
            if shared and other.name != self.name:
                raise StudyError(
                    f"{self.name} has the same {', '.join(shared)} as {other.name}, so the platform can link them. "
                    "Reset its device, and sign in with an account of its own."
                )
        self._update(
            identity=identity, created_ms=self.clock.now_ms(), preamble=self.store.count_plays(self.name)
        )

    def move(self, language: str, region: str) -> None:
        place = {"language": language or self.record.language, "region": region or self.record.region}
        if replace(self.record, **place) != self.record:
            self.release()
            self._update(**place)

    def require_device(self) -> None:
        if self.record.device is None:
            raise StudyError(
                f"{self.name} was imported, and nothing acts for it. `tmobile account add` makes an account."
            )

    @contextmanager
    def session(self) -> Iterator[tuple[Session, Inbox]]:
        """Everything that acts for the account passes through here."""
        self.require_device()
        if self.record.paused or self.record.retired:
            raise NeedsPerson(self.name, self.record.paused or "it was retired")
        try:
            if self._connected is None:
                inbox = Inbox(self.store, self.name, self.clock)
                driver = self._study.driver(self.record.client)
                self._connected = self._held.enter_context(driver.connect(self, inbox)), inbox
            yield self._connected
        except NeedsPerson as trouble:
            if not self.record.paused:
                self._update(paused=trouble.reason)
                self._note("paused", trouble.reason)
            self.release()
            raise

    @contextmanager
    def browsing(self) -> Iterator[tuple[Viewer, Inbox]]:
        with self.session() as (session, inbox):
            yield session.viewer, inbox

    @contextmanager
    def client(self) -> Iterator[SignedClient]:
        with self.session() as (session, _), session.client() as client:
            yield client

    def receive_clone(self, source: str, recorded_pace: bool, stop: threading.Event) -> None:
        self._study.clone_of(source).replay(self, recorded_pace=recorded_pace, stop=stop)

    def fetch_into(
        self,
        feed: int,
        n: int,
        known: Collection[str],
        stop: threading.Event,
        on_video: Callable[[Video], None],
    ) -> None:
        fetch_feed(self, n, feed=feed, known=known, stop=stop, on_video=on_video)

    def _update(self, **changes: object) -> None:
        self.record = replace(self.record, **changes)
        self.store.save_account(self.record)

    def _note(self, kind: str, detail: str) -> None:
        clock = self.clock if self.record.device else SystemClock()
        self.store.add_event(Event(self.name, clock.now_ms(), kind, detail))
