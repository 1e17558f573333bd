"""What the reader of each format returns."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct, field

from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Client, Signal
from tiktok_mobile.store.imports import Exported, ImportedPage, Interaction

if TYPE_CHECKING:
    from tiktok_mobile.profile import Profile

MAX_NAMED = 1000
MAX_BAD = 100_000

Profiles = Callable[[bool], "Profile"]
"""Gives the app profile for a recording, told whether that is the sandbox's."""


class Visit(Struct):
    """One account's feed at one sitting. The account, role and number are empty unless the files say."""

    account: str = ""
    role: str = ""
    number: int = 0
    pages: list[ImportedPage] = []
    interactions: list[Interaction] = []
    signals: dict[str, list[Signal]] = {}
    """By the request that carried them."""


class Dataset(Struct):
    format: str
    visits: list[Visit]
    client: Client = "web"
    simulated: bool = False
    exported: list[Exported] | None = None
    name: str = ""
    """The file's, which its account takes unless another is given."""
    sha256: str = ""


class BadRecord(Struct, frozen=True):
    where: str
    problem: str


class Outcome(Struct):
    """What an import did."""

    formats: list[str] = []
    simulated: bool = False
    accounts: list[str] = []
    items: int = 0
    """Served items that were new to the study."""
    known_items: int = 0
    interactions: int = 0
    export_rows: int = 0
    mended_items: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """Sound records that are not of the For You feed, by what they are."""
    bad_records: int = 0
    bad: list[BadRecord] = []
    """The first thousand."""

    def add_bad(self, where: str, problem: object) -> None:
        self.bad_records += 1
        if len(self.bad) < MAX_NAMED:
            self.bad.append(BadRecord(where, str(problem)[:300]))
        elif self.bad_records > MAX_BAD:
            raise InputError(
                f"Over the limit of {MAX_BAD:,} records can't be read, starting with {self.bad[0].where}: "
                f"{self.bad[0].problem}. Check that it is the right file."
            )
