"""Records in, records out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import msgspec

from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import (
    COUNTED,
    Account,
    ActionKind,
    Event,
    Experiment,
    Feed,
    Item,
    Label,
    Page,
    Signal,
    Source,
    Target,
    Video,
)
from tiktok_mobile.store.database import Database
from tiktok_mobile.store.feeds import decode_item, list_feeds, load_feeds

_encode = msgspec.json.Encoder().encode


def _json(value: object) -> str:
    return _encode(value).decode()


class Store:
    """One writer at a time, and any number of readers beside it."""

    def __init__(
        self, folder: Path, *, write: bool = False, simulated: bool | None = None, if_new: bool | None = None
    ) -> None:
        """A writer creates the study if it says what kind: `simulated` must hold of an old one too, `if_new` not."""
        self.db = Database(folder, write=write, if_new=if_new if simulated is None else simulated)
        if simulated is not None:
            with ExitStack() as unless_right:
                unless_right.callback(self.db.close)
                self.db.require(simulated=simulated)
                unless_right.pop_all()
        self.folder = folder
        self.simulated = self.db.simulated

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def meta(self, key: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM meta WHERE key = ?", key)
        return value

    def set_meta(self, key: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    # Accounts

    def save_account(self, account: Account) -> None:
        self.db.execute(
            "INSERT INTO accounts VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
            account.name,
            _json(account),
        )

    def accounts(self) -> list[Account]:
        rows = self.db.rows("SELECT record FROM accounts ORDER BY rowid")
        return [msgspec.json.decode(record, type=Account) for (record,) in rows]

    def account(self, name: str) -> Account:
        """By its name, or by the role that it alone had in the latest experiment with that role."""
        if record := self.db.value("SELECT record FROM accounts WHERE name = ?", name):
            return msgspec.json.decode(record, type=Account)
        holders = self.db.rows(
            "SELECT DISTINCT account FROM feeds WHERE role = ?1"
            " AND experiment = (SELECT max(experiment) FROM feeds WHERE role = ?1) ORDER BY run",
            name,
        )
        if len(holders) == 1:
            return self.account(holders[0][0])
        if holders:
            names = ", ".join(holder for (holder,) in holders)
            raise StudyError(f"Several accounts have the role {name}: {names}. Name one of them.")
        raise StudyError(
            f"{name!r} is not an account of the study in {self.folder}. `tmobile account list` shows them, "
            "and `tmobile account add` makes one."
        )

    def add_event(self, event: Event) -> None:
        self.db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", *msgspec.structs.astuple(event))

    def events(self, account: str | None = None) -> list[Event]:
        rows = self.db.rows("SELECT * FROM events WHERE ?1 IS NULL OR account = ?1 ORDER BY rowid", account)
        return [Event(*row) for row in rows]

    # Experiments

    def add_experiment(self, experiment: Experiment) -> int:
        """Store its heading; the id and the feeds that it comes with are ignored."""
        heading = msgspec.structs.replace(experiment, feeds=[])
        return self.db.execute(
            "INSERT INTO experiments (record, state) VALUES (?, ?)", _json(heading), heading.state
        )

    def finish_experiment(self, experiment: int) -> None:
        self.db.execute("UPDATE experiments SET state = 'done' WHERE id = ?", experiment)

    def experiments(self) -> list[Experiment]:
        """Every experiment without its feeds, oldest first."""
        return [
            msgspec.structs.replace(msgspec.json.decode(record, type=Experiment), id=key, state=state)
            for key, record, state in self.db.rows("SELECT id, record, state FROM experiments ORDER BY id")
        ]

    def experiment(self, key: int | None = None) -> Experiment:
        """One experiment, by default the latest, with everything that its accounts were shown."""
        with self.db.transaction():
            found = [each for each in self.experiments() if key in (None, each.id)]
            if not found:
                which = "" if key is None else f" {key}"
                raise StudyError(f"{self.folder} has no experiment{which}. `tmobile experiment` runs one.")
            found[-1].feeds = load_feeds(self.db, found[-1].id)
        return found[-1]

    def add_feed(self, experiment: int, run: int, phase: int, role: str, account: str, wanted: int) -> int:
        return self.db.execute(
            "INSERT INTO feeds (experiment, run, phase, role, account, wanted) VALUES (?, ?, ?, ?, ?, ?)",
            *(experiment, run, phase, role, account, wanted),
        )

    def feeds(self, experiment: int) -> list[Feed]:
        """An experiment's feeds, without what they showed."""
        return list_feeds(self.db, experiment)

    def roles(self) -> dict[str, str]:
        """Each account that has had a part in an experiment, and its role."""
        return dict(self.db.rows("SELECT account, role FROM feeds ORDER BY id"))

    def phase_ended_ms(self, experiment: int, run: int, phase: int) -> int:
        """When a run's phase ended. A shared phase is stored as the first run's."""
        ended = "SELECT max(ended_ms) FROM feeds WHERE experiment = ? AND run = ? AND phase = ?"
        return int(
            self.db.value(ended, experiment, run, phase) or self.db.value(ended, experiment, 1, phase) or 0
        )

    def set_feed_state(self, feed: int, state: str, ended_ms: int | None = None) -> None:
        self.db.execute("UPDATE feeds SET state = ?, ended_ms = ? WHERE id = ?", state, ended_ms, feed)

    # Served, shown, intended, confirmed

    def add_page(self, account: str, page: Page, feed: int | None, origin: str | None) -> list[int] | None:
        """Return the items' served ids, or None if `origin` has been read before."""
        with self.db.transaction():
            key = self.db.value(
                "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
                *(account, feed, page.id, page.source, page.at_ms, page.region, page.bad_items, origin),
            )
            if key is None:
                return None
            rows = [(key, item.video.id, _json(item)) for item in page.items]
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
        return bool(
            self.db.value(
                "SELECT 1 FROM shown WHERE account = ? AND source IN ('feed', 'search') LIMIT 1", account
            )
        )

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

    # Labels

    def labels(self, classifier: str) -> dict[str, Label]:
        rows = self.db.rows("SELECT video_id, on_topic, score FROM labels WHERE classifier = ?", classifier)
        return {video: Label(bool(on_topic), score) for video, on_topic, score in rows}

    def add_labels(self, classifier: str, labels: Mapping[str, Label]) -> None:
        """Unknown answers aren't kept, so they are asked again."""
        self.db.execute_many(
            "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)",
            [
                (classifier, video, it.on_topic, it.score)
                for video, it in labels.items()
                if it.on_topic is not None
            ],
        )

    def set_analysis_classifier(self, experiment: int, classifier: str) -> None:
        self.db.execute("UPDATE experiments SET analysis_classifier = ? WHERE id = ?", classifier, experiment)

    def analysis_classifier(self, experiment: Experiment) -> str | None:
        """Key of the labels that analysis uses."""
        chosen = self.db.value("SELECT analysis_classifier FROM experiments WHERE id = ?", experiment.id)
        return chosen or experiment.classifier

    def set_ratings(
        self, topic: str, videos: Iterable[str], ratings: Mapping[str, Mapping[str, bool]]
    ) -> None:
        """Replace the answers about `videos`, so that a mended or withdrawn sheet leaves nothing behind."""
        rows = [
            (topic, rater, video, yes) for video, answers in ratings.items() for rater, yes in answers.items()
        ]
        with self.db.transaction():
            self.db.execute_many(
                "DELETE FROM ratings WHERE topic = ? AND video_id = ?", [(topic, video) for video in videos]
            )
            self.db.execute_many("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?, ?)", rows)

    def ratings(self, topic: str) -> dict[str, dict[str, bool]]:
        """Video id, then rater, to the answer."""
        ratings: dict[str, dict[str, bool]] = defaultdict(dict)
        for rater, video, answer in self.db.rows(
            "SELECT rater, video_id, on_topic FROM ratings WHERE topic = ?", topic
        ):
            ratings[video][rater] = bool(answer)
        return dict(ratings)
