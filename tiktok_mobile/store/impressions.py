"""Joins what was served, shown, intended and confirmed into impressions."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tiktok_mobile.records import Action, Feed, Impression, Item
from tiktok_mobile.store.database import Database, decode_item

CLOCK_SLACK_MS = 60_000
"""How far a device's clock may be from ours before its report can't be tied to a viewing."""


class _Report(NamedTuple):
    at_ms: int
    duration_ms: int | None


Reports = dict[tuple[str, str], list[_Report]]
"""By kind, and by video or, for a follow, by creator."""


def fill_shown(db: Database, feeds: Iterable[Feed]) -> None:
    by_account = defaultdict(list)
    for feed in feeds:
        by_account[feed.account].append(feed)
    for account, own in by_account.items():
        reports = _reports(db, account)
        for feed in own:
            feed.shown = _impressions(db, feed.id, reports)


def _reports(db: Database, account: str) -> Reports:
    reports: Reports = defaultdict(list)
    for kind, video, author, at_ms, duration_ms in db.rows(
        "SELECT kind, video_id, author_id, at_ms, duration_ms FROM signals"
        " WHERE account = ? AND kind IN ('watch', 'not_interested', 'like', 'follow')",
        account,
    ):
        reports[kind, author if kind == "follow" else video].append(_Report(at_ms, duration_ms))
    return reports


def _nearest(reports: Reports, kind: str, item: Item | None, at_ms: int) -> _Report | None:
    """A video can come twice, so its id alone doesn't tie a report to a viewing."""
    if item is None:
        return None
    candidates = reports.get((kind, item.video.author_id if kind == "follow" else item.video.id), [])
    best = min(candidates, key=lambda report: abs(report.at_ms - at_ms), default=None)
    return best if best and abs(best.at_ms - at_ms) <= CLOCK_SLACK_MS else None


def _impressions(db: Database, feed: int, reports: Reports) -> list[Impression]:
    intended = defaultdict(list)
    for shown, kind, at_ms, state in db.rows(
        "SELECT shown, kind, actions.at_ms, state FROM shown JOIN actions ON shown.id = shown WHERE feed = ?",
        feed,
    ):
        intended[shown].append((kind, at_ms, state in ("done", "undone")))
    impressions = []
    for key, record, at_ms, on_topic, targeted, intended_ms, actual_ms in db.rows(
        "SELECT shown.id, item, at_ms, on_topic, targeted, intended_ms, actual_ms"
        " FROM shown LEFT JOIN served ON served.id = served"
        " WHERE feed = ? AND source IN ('feed', 'fetch') ORDER BY shown.id",
        feed,
    ):
        item = decode_item(record) if record else None
        watch = (
            _nearest(reports, "watch", item, at_ms + (actual_ms or 0)) if intended_ms is not None else None
        )
        actions = tuple(
            Action(kind, when, done, confirmed=_nearest(reports, kind, item, when) is not None)
            for kind, when, done in intended.get(key, ())
        )
        label = None if on_topic is None else bool(on_topic)
        confirmed_ms = watch.duration_ms if watch else None
        impressions.append(
            Impression(item, at_ms, label, intended_ms, actual_ms, confirmed_ms, actions, bool(targeted))
        )
    return impressions
