"""All that the runner knows of the study around it. Which client or platform lies behind is not among it."""

import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Protocol

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import Clock
from tiktok_mobile.records import Account, Video
from tiktok_mobile.store import Store
from tiktok_mobile.viewer import Viewer


class Subject(Protocol):
    """One account."""

    @property
    def record(self) -> Account: ...

    @property
    def clock(self) -> Clock: ...

    def move(self, language: str, region: str) -> None:
        """From now on, appear in this language and region."""

    def browsing(self) -> AbstractContextManager[tuple[Viewer, Inbox]]:
        """Connect if need be. The account is paused if the platform asks for a person meanwhile."""

    def receive_clone(self, source: str, recorded_pace: bool, stop: threading.Event) -> None: ...

    def fetch_into(
        self,
        feed: int,
        n: int,
        known: Collection[str],
        stop: threading.Event,
        on_video: Callable[[Video], None],
    ) -> None: ...

    def release(self) -> None:
        """Give up its device or browser until it is next needed."""


class Lab(Protocol):
    @property
    def store(self) -> Store: ...

    def account(self, name: str) -> Subject: ...


class Progress(Protocol):
    def step(self, run: int, phase: int, doing: str) -> None: ...

    def videos(self, phase: int, count: int) -> None:
        """That many more are done."""


class Silent:
    def step(self, run: int, phase: int, doing: str) -> None:
        pass

    def videos(self, phase: int, count: int) -> None:
        pass
