"""What an account was served and shown, what we meant to do, and what its client reported."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from tiktok_mobile.records import COUNTED, ActionKind, Item, Page, Signal, Source, Target, Video
from tiktok_mobile.store.database import Database, decode_item, to_json


class Viewings:
    db: Database

    def add_page(self, account: str, page: Page, feed: int | None, origin: str | None) -> list[int] | None:
        """Return the items' served ids, or None if `origin` has been read before."""
        with self.db.transaction():
            key = self.db.value(
                "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
                *(account, feed, page.id, page.source, page.at_ms, page.region, page.bad_items, origin),
            )
            if key is None:
                return None
            rows = [(key, item.video.id, to_json(item)) for item in page.items]
            self.db.execute_many("INSERT INTO served VALUES (NULL, ?, ?, ?)", rows)
            return [
                served for (served,) in self.db.rows("SELECT id FROM served WHERE page = ? ORDER BY id", key)
            ]

    def served(self, account: str) -> Iterator[Item]:
        """What the platform sent an account, in time order."""
        for (item,) in self.db.stream(
            "SELECT item FROM pages JOIN served ON page = pages.id WHERE account = ? ORDER BY at_ms, served.id",
            account,
        ):
            yield decode_item(item)

    def latest_served(self, account: str, count: int) -> list[tuple[int, Item, Source, bool, int | None]]:
        """The account's last items, oldest first: id, item, source, whether it was shown, and when."""
        with self.db.transaction():
            rows = self.db.rows(
                "SELECT served.id, item, source FROM pages JOIN served ON page = pages.id"
                " WHERE account = ? AND source != 'fetch' ORDER BY at_ms DESC, served.id DESC LIMIT ?",
                *(account, count),
            )
            shown = dict(self.db.rows("SELECT served, at_ms FROM shown WHERE account = ?", account))
        return [
            (key, decode_item(item), source, key in shown, shown.get(key))
            for key, item, source in sorted(rows)
        ]

    def add_shown(
        self,
        account: str,
        feed: int | None,
        source: Source,
        served: int | None,
        at_ms: int,
        *,
        on_topic: bool | None = None,
        targeted: bool = False,
        intended_ms: int | None = None,
    ) -> int:
        return self.db.execute(
            "INSERT INTO shown VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            *(account, feed, source, served, at_ms, on_topic, targeted, intended_ms),
        )

    def end_shown(self, shown: int, actual_ms: int) -> None:
        self.db.execute("UPDATE shown SET actual_ms = ? WHERE id = ?", actual_ms, shown)

    def count_shown(self, feed: int, source: Source) -> int:
        """How far a feed has got: its videos, photo posts and gaps."""
        count: int = self.db.value(
            "SELECT count(*) FROM shown LEFT JOIN served ON served.id = served WHERE feed = ? AND source = ?"
            " AND coalesce(json_extract(item, '$.kind'), 'video') IN ('video', 'photo')",
            *(feed, source),
        )
        return count

    def shown_videos(self, feed: int) -> list[Video]:
        rows = self.db.rows("SELECT item FROM shown JOIN served ON served.id = served WHERE feed = ?", feed)
        return [item.video for (record,) in rows if (item := decode_item(record)).kind in COUNTED]

    def standing_actions(self, account: str) -> dict[Target, list[int]]:
        """Likes and follows that may have landed and haven't been undone, with their rows."""
        standing = defaultdict(list)
        for action, kind, record in self.db.rows(
            "SELECT actions.id, kind, item FROM shown JOIN actions ON shown.id = shown"
            " JOIN served ON served.id = served WHERE account = ? AND kind != 'not_interested' AND state != 'undone'",
            account,
        ):
            standing[Target.of(kind, decode_item(record).video)].append(action)
        return standing

    def count_plays(self, account: str) -> int:
        """How many videos an account has ever had on its screen."""
        count: int = self.db.value(
            "SELECT count(*) FROM shown WHERE account = ? AND source != 'fetch'", account
        )
        return count

    def has_browsed(self, account: str) -> bool:
        query = "SELECT 1 FROM shown WHERE account = ? AND source IN ('feed', 'search') LIMIT 1"
        return bool(self.db.value(query, account))

    def correct_shown(self, shown: int, served: int) -> None:
        self.db.execute("UPDATE shown SET served = ? WHERE id = ?", served, shown)

    def add_action(self, shown: int, kind: ActionKind, at_ms: int) -> int:
        return self.db.execute(
            "INSERT INTO actions (shown, kind, at_ms) VALUES (?, ?, ?)", shown, kind, at_ms
        )

    def set_action_state(self, action: int, state: str) -> None:
        self.db.execute("UPDATE actions SET state = ? WHERE id = ?", state, action)

    def add_signals(self, account: str, origin: str, signals: Iterable[Signal]) -> None:
        """Reading the same `origin` again adds nothing."""
        self.db.execute_many(
            "INSERT OR IGNORE INTO signals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(account, origin, at, *msgspec.structs.astuple(signal)) for at, signal in enumerate(signals)],
        )

    def signals(self, account: str) -> list[Signal]:
        return [
            Signal(*row[3:])
            for row in self.db.rows("SELECT * FROM signals WHERE account = ? ORDER BY rowid", account)
        ]
