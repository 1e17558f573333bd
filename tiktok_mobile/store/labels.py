"""Classifiers' labels, and raters' answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from tiktok_mobile.records import Experiment, Label
from tiktok_mobile.store.database import Database


class Labels:
    db: Database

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

    def set_analysis_classifier(self, experiment: int, classifier: str | None) -> None:
        """None goes back to the experiment's own."""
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
