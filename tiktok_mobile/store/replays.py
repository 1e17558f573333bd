"""The ledger of a clone, by which no request is ever sent twice."""

from typing import Literal, NamedTuple

from tiktok_mobile.store.database import Database

Fate = Literal["unknown", "accepted", "refused"]


class Started(NamedTuple):
    source: str
    requests: int
    started_ms: int
    recorded_pace: bool


class Ledger:
    def __init__(self, db: Database, destination: str) -> None:
        self._db, self._destination = db, destination

    def started(self) -> Started | None:
        rows = self._db.rows(
            "SELECT source, requests, started_ms, recorded_pace FROM clones WHERE destination = ?",
            self._destination,
        )
        return Started(*rows[0]) if rows else None

    def start(self, started: Started) -> None:
        self._db.execute(
            "INSERT INTO clones VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
            " SET source = ?2, requests = ?3, started_ms = ?4, recorded_pace = ?5",
            *(self._destination, *started),
        )

    def fates(self) -> dict[int, Fate]:
        return dict(
            self._db.rows("SELECT position, state FROM replays WHERE destination = ?", self._destination)
        )

    def set_fate(self, position: int, fate: Fate) -> None:
        self._db.execute("INSERT OR REPLACE INTO replays VALUES (?, ?, ?)", self._destination, position, fate)
