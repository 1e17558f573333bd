"""Reads a whole study back: each served item in time order, each response, and what GDPR exports list."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tiktok_mobile.analysis.integrity import Exports, Ledger, Response
from tiktok_mobile.records import Item
from tiktok_mobile.store.database import Database, decode_item
from tiktok_mobile.store.imports import HISTORY


class Viewing(NamedTuple):
    feed: int | None
    source: str
    on_topic: int | None
    intended_ms: int | None
    actual_ms: int | None
    actions: str | None
    """The kinds that were done, with commas between."""


class Serving(NamedTuple):
    account: str
    feed: int | None
    source: str
    at_ms: int
    imported: bool
    item: Item
    viewing: Viewing | None


def servings(db: Database, account: str | None = None) -> Iterator[Serving]:
    viewings = {
        served: Viewing(*rest)
        for served, *rest in db.stream(
            "SELECT served, feed, source, on_topic, intended_ms, actual_ms, (SELECT group_concat(kind) FROM actions"
            " WHERE actions.shown = shown.id AND state IN ('done', 'undone'))"
            " FROM shown WHERE ?1 IS NULL OR account = ?1 ORDER BY source IN ('feed', 'fetch'), id DESC",
            account,
        )
    }
    # An imported account's pages keep their turn, even where a copied run's clock goes back.
    for name, feed, source, at_ms, imported, served, item in db.stream(
        "WITH timed AS (SELECT pages.id, pages.account, feed, source, at_ms, turn, phase,"
        "  CASE WHEN turn IS NULL THEN at_ms ELSE max(at_ms) OVER"
        "  (PARTITION BY pages.account, experiment ORDER BY phase, turn, pages.id) END AS due"
        "  FROM pages LEFT JOIN feeds ON feeds.id = feed LEFT JOIN imported_pages ON page = pages.id"
        "  WHERE ?1 IS NULL OR pages.account = ?1)"
        " SELECT account, feed, source, at_ms, turn IS NOT NULL, served.id, item"
        " FROM timed JOIN served ON page = timed.id"
        " ORDER BY due, account, iif(turn IS NULL, 0, phase), turn, served.id",
        account,
    ):
        yield Serving(name, feed, source, at_ms, bool(imported), decode_item(item), viewings.get(served))


def responses(db: Database) -> list[Response]:
    rows = db.stream(
        "SELECT pages.id, account, feed, region, bad_items, coalesce(file, ''), coalesce(owner, ''),"
        " coalesce(mended, 0), video_id FROM pages LEFT JOIN served ON served.page = pages.id"
        " LEFT JOIN imported_pages ON imported_pages.page = pages.id WHERE source IN ('feed', 'fetch')"
        " ORDER BY coalesce(turn, at_ms), pages.id, served.id"
    )
    return [
        Response(tuple(row[-1] for row in items if row[-1]), *page[1:])
        for page, items in groupby(rows, key=lambda row: row[:-1])
    ]


def exports(db: Database) -> Exports:
    """For each account that has both a log and a GDPR export, what the two hold."""
    found: Exports = {}
    for (account,) in db.rows(
        "SELECT DISTINCT account FROM imports WHERE format = 'gdpr'"
        " AND account NOT IN (SELECT account FROM feeds WHERE role = ?)",
        HISTORY,
    ):
        ledgers = found[account] = {kind: Ledger({}, {}) for kind in ("watch", "like", "follow")}
        for kind, target, at_ms in db.stream(
            "SELECT kind, target, at_ms FROM exported WHERE account = ?", account
        ):
            ledgers[kind].exported[target] = at_ms
        for kind, target, at_ms in _logged(db, account):
            ledgers[kind].logged.setdefault(target, at_ms)
    return found


def _logged(db: Database, account: str) -> Iterator[tuple[str, str, int]]:
    done = defaultdict(list)
    for kind, video, at_ms in db.rows(
        "SELECT kind, video_id, actions.at_ms FROM actions JOIN shown ON shown.id = shown"
        " JOIN served ON served.id = served WHERE account = ?1 AND state = 'done' UNION"
        " SELECT kind, video_id, at_ms FROM interactions JOIN feeds ON feeds.id = feed WHERE account = ?1",
        account,
    ):
        done[kind].append((video, at_ms))
    handles = {}
    for record, at_ms in db.stream(
        "SELECT item, at_ms FROM shown JOIN served ON served.id = served WHERE account = ? AND source != 'fetch'",
        account,
    ):
        item = decode_item(record)
        handles[item.video.id] = item.handle.lower()
        if item.kind not in ("live", "ad"):
            yield "watch", item.video.id, at_ms
    yield from (("like", video, at_ms) for video, at_ms in done["like"])
    yield from (("follow", handles[video], at_ms) for video, at_ms in done["follow"] if handles.get(video))
