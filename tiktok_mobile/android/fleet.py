"""Where a study's phones come from."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.clock import Clock
from tiktok_mobile.records import Account
from tiktok_mobile.signing import Signer

if TYPE_CHECKING:
    from tiktok_mobile.signing.launcher import Launcher

PROBE = "_probe"
"""The name under which checks run, so that they play nothing to an account. No account can have it."""

Step = Callable[[str, Callable[[], str]], object]
"""Runs one named link of a chain. The link returns a few words on what it found, or raises."""


def unwatched(name: str, link: Callable[[], str]) -> None:
    link()


@dataclass(frozen=True)
class Ready:
    """A booted phone that has the app, trusts the proxy and sends its traffic there."""

    phone: Phone
    package: str
    open_signer: Callable[[int], Signer]
    """Given the app's process id."""
    launcher: "Launcher | None" = None


class Fleet(Protocol):
    @property
    def needs_person(self) -> bool:
        """Whether a new account takes a person's time, so that those which a study has should be used first."""

    @property
    def upstream_ca(self) -> Path | None:
        """What signs the platform's certificate, if not a public root."""

    def upstream(self, account: Account) -> str | None:
        """The fixed proxy that places this account in its region."""

    def clock(self, account: Account) -> Clock: ...

    def check(self, new: int, at_once: int, signs: bool) -> None:
        """Raise unless there are devices for that many more accounts, with that many running, and signing."""

    def provide(self, name: str) -> str:
        """Set a clean device aside for a new account, and return the id to keep as `Account.device`."""

    def probe(self) -> str:
        """A device that holds no account, on which to try the chain."""

    def run(
        self, account: Account, listener: Listener, step: Step = unwatched
    ) -> AbstractContextManager[Ready]:
        """Bring the account's device up in its language, and leave it as it was found."""

    def provenance(self) -> dict[str, str]:
        """Versions and hashes to store with an experiment."""
