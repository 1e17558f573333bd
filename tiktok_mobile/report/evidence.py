"""An experiment as analysis sees it: its plan, its events, and a mark for each shown video."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tiktok_mobile.analysis.plan import Plan, read_plan
from tiktok_mobile.records import Event, Experiment, Feed, Impression, Label
from tiktok_mobile.report.result import FeedRow
from tiktok_mobile.store import Store


@dataclass
class Evidence:
    experiment: Experiment
    plan: Plan
    classifier: str | None
    """The one whose labels analysis uses."""
    labels: dict[str, Label]
    ratings: dict[str, dict[str, bool]]
    events: list[Event]

    @property
    def topic(self) -> str | None:
        counted = self.experiment.design.get("measure") or self.experiment.topic
        return str(counted["name"]) if counted else None

    @property
    def has_labels(self) -> bool:
        return bool(self.topic or self.classifier)

    def mark(self, shown: Impression) -> bool | None:
        """On topic or not. None for a gap, and for a video without an answer."""
        if shown.item is None:
            return None
        if not self.labels and self.classifier == self.experiment.classifier:
            return shown.on_topic
        # Not the label that drove the action: traffic may since have shown that it was another video's.
        label = self.labels.get(shown.item.video.id)
        return label.on_topic if label else None

    @cached_property
    def marks(self) -> dict[int, list[bool | None]]:
        """By feed id, a mark for each video that counts towards `--n`."""
        return {
            feed.id: [self.mark(shown) for shown in feed.shown if shown.counted]
            for feed in self.experiment.feeds
        }

    @cached_property
    def rows(self) -> list[FeedRow]:
        return [self._row(feed) for feed in self.experiment.feeds]

    def feeds(self) -> Iterator[tuple[Feed, FeedRow]]:
        return zip(self.experiment.feeds, self.rows, strict=True)

    def _row(self, feed: Feed) -> FeedRow:
        marks = self.marks[feed.id]
        kinds = [shown.item.kind if shown.item else "gap" for shown in feed.shown]
        actions = [action for shown in feed.shown for action in shown.actions]
        on_topic, labelled = marks.count(True), len(marks) - marks.count(None)
        return FeedRow(
            run=feed.run,
            phase=feed.phase,
            role=feed.role,
            account=feed.account,
            videos=len(marks),
            on_topic=on_topic if self.has_labels else None,
            labelled=labelled,
            share=on_topic / labelled if labelled else None,
            gaps=kinds.count("gap"),
            unlabelled=marks.count(None) - kinds.count("gap"),
            ads=kinds.count("ad"),
            live=kinds.count("live"),
            actions=len(actions),
            actions_done=sum(action.done for action in actions),
            actions_confirmed=sum(action.confirmed for action in actions),
            wanted=feed.wanted,
            finished=feed.state == "done",
        )


def load_evidence(store: Store, key: int | None) -> Evidence:
    experiment = store.experiment(key)
    classifier = store.analysis_classifier(experiment)
    labels = store.labels(classifier) if classifier else {}
    ratings = store.ratings(experiment.topic["name"]) if experiment.topic else {}
    if measure := experiment.design.get("measure"):
        from tiktok_mobile.experiment.measure import Measure  # pydantic is slow to import

        experiment.feeds = Measure.model_validate(measure).label(experiment.feeds)
        classifier, labels, ratings = experiment.classifier, {}, {}
    feeds = {feed.id for feed in experiment.feeds}
    accounts = {feed.account for feed in experiment.feeds}
    events = [it for it in store.events() if it.feed in feeds or (it.feed is None and it.account in accounts)]
    return Evidence(experiment, read_plan(experiment.design), classifier, labels, ratings, events)


def with_other_topics(experiments: list[Experiment], keys: list[int]) -> list[int]:
    """The chosen experiments, or the latest, and the latest of the same design on each other topic."""
    keys = keys or [each.id for each in experiments[-1:]]
    kinds = {each.id: (each.name, (each.topic or {}).get("name")) for each in experiments}
    chosen = {kinds[key] for key in keys if key in kinds}
    designs = {design for design, _ in chosen}
    latest = {kind: key for key, kind in kinds.items() if kind[0] in designs and kind not in chosen}
    return [*keys, *latest.values()]
