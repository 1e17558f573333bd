"""A study's experiments, and their feeds."""

import msgspec

from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import Experiment, Feed
from tiktok_mobile.store.database import Database, to_json
from tiktok_mobile.store.impressions import fill_shown


class Experiments:
    db: Database

    def add_experiment(self, experiment: Experiment) -> int:
        """Store its heading; the id and the feeds that it comes with are ignored."""
        heading = msgspec.structs.replace(experiment, feeds=[])
        return self.db.execute(
            "INSERT INTO experiments (record, state) VALUES (?, ?)", to_json(heading), heading.state
        )

    def update_experiment(self, heading: Experiment) -> None:
        self.db.execute("UPDATE experiments SET record = ? WHERE id = ?", to_json(heading), heading.id)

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
                raise StudyError(f"{self.db.folder} has no experiment{which}. `tmobile experiment` runs one.")
            experiment = found[-1]
            experiment.feeds = self.feeds(experiment.id)
            fill_shown(self.db, experiment.feeds)
        return experiment

    def add_feed(self, experiment: int, run: int, phase: int, role: str, account: str, wanted: int) -> int:
        return self.db.execute(
            "INSERT INTO feeds (experiment, run, phase, role, account, wanted) VALUES (?, ?, ?, ?, ?, ?)",
            *(experiment, run, phase, role, account, wanted),
        )

    def feeds(self, experiment: int) -> list[Feed]:
        """An experiment's feeds, without what they showed."""
        rows = self.db.rows(
            "SELECT id, run, phase, role, account, wanted, state FROM feeds"
            " WHERE experiment = ? ORDER BY run, phase, id",
            experiment,
        )
        return [Feed(*row) for row in rows]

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
