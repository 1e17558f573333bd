"""The platform's accounts, and its own record of what each has told it. They last between commands."""

import random
import secrets
import sqlite3
import threading
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from tiktok_mobile.clock import Clock
from tiktok_mobile.records import Item, Signal, Video
from tiktok_mobile.sandbox.catalogue import Catalogue, load_catalogue
from tiktok_mobile.sandbox.faults import Faults
from tiktok_mobile.sandbox.recommender import Recommender
from tiktok_mobile.sandbox.worlds import Truth, load_world

Saved = TypeVar("Saved")

TEACHING_CHANNELS = frozenset({"stats", "dislike", "like", "follow", "web"})
"""A viewing is reported on several channels. The recommender learns from one, and the record keeps all."""

AD_CHANCE = 0.3
LIVE_CHANCE = 0.1


def new_id() -> str:
    return str(7 * 10**18 + secrets.randbelow(10**18))


class Registration(Struct):
    device: str
    truth: Truth
    created_ms: int
    identifiers: dict[str, str]
    """The device's, by their names in a query."""
    key: str
    """What its app signs with."""
    user_id: str = msgspec.field(default_factory=new_id)
    session: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    token: str = msgspec.field(default_factory=lambda: secrets.token_hex(32))
    banned: bool = False


class _Serving(Struct, tag=True):
    count: int
    language: str
    region: str


class _Report(Struct, tag=True):
    signals: list[Signal]


_decode_entry = msgspec.json.Decoder(_Serving | _Report).decode
_catalogues = cache(load_catalogue)
_loading = threading.Lock()


class Disk:
    """The sandbox's state. Each write is whole, even if the process is killed."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._lock = threading.Lock()
        self._db = sqlite3.connect(
            folder / "state.db", isolation_level=None, check_same_thread=False, timeout=30
        )
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS saved (kind, device, value, PRIMARY KEY (kind, device));"
            "CREATE TABLE IF NOT EXISTS log (device, entry); CREATE INDEX IF NOT EXISTS by_device ON log (device)"
        )

    def _execute(self, sql: str, *values: object) -> list[bytes]:
        with self._lock:
            return [value for (value,) in self._db.execute(sql, values)]

    def save(self, device: str, value: object) -> None:
        self._execute(
            "REPLACE INTO saved VALUES (?, ?, ?)", type(value).__name__, device, msgspec.json.encode(value)
        )

    def load(self, kind: type[Saved], device: str | None = None) -> list[Saved]:
        rows = self._execute(
            "SELECT value FROM saved WHERE kind = ?1 AND coalesce(device = ?2, 1)", kind.__name__, device
        )
        return [msgspec.json.decode(row, type=kind) for row in rows]

    def find(self, kind: type[Saved], device: str) -> Saved | None:
        return next(iter(self.load(kind, device)), None)

    def catalogue(self, truth: Truth) -> Catalogue:
        with _loading:
            return _catalogues(self.folder / truth.catalogue if truth.catalogue else None)

    def append(self, device: str, entry: _Serving | _Report) -> None:
        self._execute("INSERT INTO log VALUES (?, ?)", device, msgspec.json.encode(entry))

    def log(self, device: str) -> list[_Serving | _Report]:
        return [
            _decode_entry(row)
            for row in self._execute("SELECT entry FROM log WHERE device = ? ORDER BY rowid", device)
        ]

    def history(self, device: str) -> list[Signal]:
        """The platform's own record: every signal that it has accepted from an account, in order."""
        return [
            signal for entry in self.log(device) if isinstance(entry, _Report) for signal in entry.signals
        ]


class PlatformAccount:
    """An account whose device is switched on. Its recommender is rebuilt by replaying its log."""

    def __init__(self, disk: Disk, registration: Registration, clock: Clock, faults: Faults) -> None:
        self.registration, self.clock, self.faults = registration, clock, faults
        self.world = load_world(registration.truth.world)
        self._lock = threading.RLock()
        self._pages = 0
        self._disk = disk

    @cached_property
    def catalogue(self) -> Catalogue:
        return self._disk.catalogue(self.registration.truth)

    @cached_property
    def recommender(self) -> Recommender:
        recommender = Recommender(self.world, self.catalogue, self.registration.truth.seed)
        for entry in self._disk.log(self.registration.device):
            self._apply(recommender, entry)
        return recommender

    def _apply(self, recommender: Recommender, entry: _Serving | _Report) -> list[Item]:
        if isinstance(entry, _Serving):
            self._pages += 1
            return recommender.page(entry.count, entry.language, entry.region)
        for signal in entry.signals:
            if signal.channel in TEACHING_CHANNELS and signal.kind != "play":
                recommender.learn(signal)
        return []

    def _commit(self, entry: _Serving | _Report) -> list[Item]:
        with self._lock:
            recommender = self.recommender
            self._disk.append(self.registration.device, entry)
            return self._apply(recommender, entry)

    def report(self, signals: list[Signal]) -> None:
        if signals:
            self._commit(_Report(signals))

    def serve(self, count: int, language: str, region: str) -> list[Item]:
        """A page of For You: organic items, and now and then an ad or a live card among them."""
        items = self._commit(_Serving(count, language, region))
        rng = random.Random(f"{self.registration.truth.seed}/page/{self._pages}")
        if rng.random() < AD_CHANCE:
            items.insert(rng.randrange(1, len(items) + 1), rng.choice(self.catalogue.ads))
        if rng.random() < LIVE_CHANCE:
            items.insert(
                rng.randrange(1, len(items) + 1), Item(Video(str(7 * 10**18 + rng.getrandbits(59))), "live")
            )
        return items

    def next_page(self, count: int, language: str, region: str) -> list[Item]:
        """The answer to a feed request, which a fault can leave empty."""
        return [] if self.faults.strikes("empty_page") else self.serve(count, language, region)

    def ban(self) -> None:
        self.registration.banned = True
        self._disk.save(self.registration.device, self.registration)
