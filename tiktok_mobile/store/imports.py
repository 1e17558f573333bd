"""Writes imported feeds. Each function adds only what the study lacks, within the caller's transaction."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tiktok_mobile.records import ActionKind, Page
from tiktok_mobile.store.database import Database, to_json

HISTORY = "history"
"""The role of a feed that is a GDPR export's watch history."""


class ImportedPage(NamedTuple):
    key: str
    """Names it among its account's pages."""
    page: Page
    turn: int
    file: str
    owner: str = ""
    mended: int = 0


class Interaction(NamedTuple):
    kind: ActionKind | Literal["watch"]
    video_id: str
    at_ms: int


class Exported(NamedTuple):
    kind: Literal["watch", "like", "follow"]
    target: str
    at_ms: int


def _origin(account: str, key: str) -> str:
    """A hash, since a key can hold a user's id, and origins travel in bundles."""
    return hashlib.blake2b(f"{account}/{key}".encode(errors="replace"), digest_size=12).hexdigest()


def new_pages(db: Database, account: str, pages: Iterable[ImportedPage]) -> list[ImportedPage]:
    known = {origin for (origin,) in db.rows("SELECT origin FROM pages WHERE account = ?", account)}
    return list({each.key: each for each in pages if _origin(account, each.key) not in known}.values())


def add_pages(db: Database, account: str, feed: int, pages: Sequence[ImportedPage]) -> None:
    numbered = list(enumerate(pages, db.value("SELECT coalesce(max(id), 0) + 1 FROM pages")))
    db.execute_many(
        "INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (at, account, feed, it.id, it.source, it.at_ms, it.region, it.bad_items, _origin(account, key))
            for at, (key, it, *_) in numbered
        ),
    )
    db.execute_many(
        "INSERT INTO imported_pages VALUES (?, ?, ?, ?, ?)",
        ((at, each.turn, each.file, each.owner, each.mended) for at, each in numbered),
    )
    db.execute_many(
        "INSERT INTO served (page, video_id, item) VALUES (?, ?, ?)",
        ((at, item.video.id, to_json(item)) for at, each in numbered for item in each.page.items),
    )


def add_rows(
    db: Database, table: Literal["interactions", "exported"], owner: object, rows: Iterable[Sequence[object]]
) -> int:
    """Add a feed's interactions or an account's export, and return how many rows were new."""
    before = db.value("SELECT total_changes()")
    db.execute_many(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?, ?)", ((owner, *row) for row in rows))
    return int(db.value("SELECT total_changes()") - before)


def lay_out(db: Database, feed: int) -> None:
    """Make a feed of its served items in turn, with each interaction on the serving that came last before it."""
    db.execute("DELETE FROM actions WHERE shown IN (SELECT id FROM shown WHERE feed = ?)", feed)
    db.execute("DELETE FROM shown WHERE feed = ?", feed)
    db.execute(
        "INSERT INTO shown (account, feed, source, served, at_ms, targeted)"
        " SELECT account, feed, 'feed', served.id, at_ms, 0"
        " FROM pages JOIN imported_pages ON imported_pages.page = pages.id JOIN served ON served.page = pages.id"
        " WHERE account = (SELECT account FROM feeds WHERE id = ?1) AND feed = ?1 AND source != 'search'"
        " ORDER BY turn, served.id",
        feed,
    )
    servings = defaultdict(list)
    for shown, video, at_ms in db.rows(
        "SELECT shown.id, video_id, at_ms FROM shown JOIN served ON served.id = served WHERE feed = ?1"
        " AND video_id IN (SELECT video_id FROM interactions WHERE feed = ?1) ORDER BY shown.id",
        feed,
    ):
        servings[video].append((shown, at_ms))
    for kind, video, at_ms in db.rows("SELECT kind, video_id, at_ms FROM interactions WHERE feed = ?", feed):
        if video in servings:
            shown = max(
                (key for key, when in servings[video] if when <= at_ms), default=servings[video][0][0]
            )
            db.execute("UPDATE shown SET targeted = 1 WHERE id = ?", shown)
            if kind != "watch":
                db.execute(
                    "INSERT INTO actions (shown, kind, at_ms, state) VALUES (?, ?, ?, 'done')",
                    shown,
                    kind,
                    at_ms,
                )


def has_log(db: Database, account: str) -> bool:
    """Whether the study holds an account's feed from anything but its GDPR export."""
    return bool(
        db.value(
            "SELECT 1 FROM pages LEFT JOIN feeds ON feeds.id = feed WHERE pages.account = ? AND role IS NOT ?"
            " LIMIT 1",
            *(account, HISTORY),
        )
    )


def was_recorded(db: Database, account: str) -> bool:
    """Whether the study itself recorded any of an account's feed."""
    query = "SELECT 1 FROM pages WHERE account = ? AND id NOT IN (SELECT page FROM imported_pages) LIMIT 1"
    return bool(db.value(query, account))


def drop_history(db: Database, account: str) -> None:
    """A watch history stands in for a feed only until the feed itself arrives. The export's rows stay."""
    for (feed,) in db.rows("SELECT id FROM feeds WHERE account = ? AND role = ?", account, HISTORY):
        db.execute("CREATE INDEX dropping ON shown (served)")  # or each deletion would scan the table
        db.execute("DELETE FROM shown WHERE feed = ?", feed)
        for table in ("served", "imported_pages"):
            db.execute(f"DELETE FROM {table} WHERE page IN (SELECT id FROM pages WHERE feed = ?)", feed)
        db.execute("DELETE FROM pages WHERE feed = ?", feed)
        experiment = db.value("DELETE FROM feeds WHERE id = ? RETURNING experiment", feed)
        db.execute(
            "DELETE FROM experiments WHERE id = ? AND id NOT IN (SELECT experiment FROM feeds)", experiment
        )
        db.execute("DROP INDEX dropping")
