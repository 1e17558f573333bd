"""What a study needs from each kind of client, and what both share in dealing with a person."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import Clock, polls
from tiktok_mobile.cloning.client import Member, SignedClient
from tiktok_mobile.errors import DeviceError
from tiktok_mobile.records import Account, Target
from tiktok_mobile.viewer import Viewer

SIGN_IN_SECONDS = 1800


def to_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def while_signing_in(account: str, cookie_setting: str) -> Iterator[None]:
    """Polls for as long as a person is given to sign in, and then raises."""
    yield from polls(SIGN_IN_SECONDS)
    raise DeviceError(
        f"Nobody signed in as {account} within {SIGN_IN_SECONDS // 60} minutes. Repeat the command; if you did "
        f"sign in, mend {cookie_setting}."
    )


def note_attended(inbox: Inbox) -> None:
    if played := inbox.reconcile("other"):
        inbox.note("attended", f"{played} played while a person had the screen, and aren't counted")


class Session(Protocol):
    """An account's running device or browser."""

    @property
    def viewer(self) -> Viewer: ...

    def sign_in(self, tell: Callable[[str], None]) -> dict[str, str]:
        """Wait for a person to sign in, park, and return the account's lasting identifiers."""

    def client(self) -> AbstractContextManager[SignedClient]: ...

    def undo(self, targets: Collection[Target]) -> Iterator[Target]:
        """Yield each like or follow once it is taken back."""


class Driver(Protocol):
    @property
    def needs_person(self) -> bool:
        """Whether a new account takes a person's time, so that those which a study has should be used first."""

    def clock(self, account: Account) -> Clock: ...

    def check(
        self, new: int, at_once: int, languages: Collection[str], regions: Collection[str], signs: bool
    ) -> None:
        """Raise unless that many more accounts can be had, and that many run together, in those places."""

    def provide(self, name: str) -> str:
        """Set a device or a browser profile aside for a new account."""

    def connect(self, member: Member, inbox: Inbox) -> AbstractContextManager[Session]: ...

    def attend(self, member: Member, inbox: Inbox, tell: Callable[[str], None]) -> None:
        """Leave the account's screen to a person, recorded, until they close it or press Ctrl-C."""

    def provenance(self) -> dict[str, str]: ...

    def close(self) -> None: ...
