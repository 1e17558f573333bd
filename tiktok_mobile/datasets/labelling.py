"""Checking a study's labels: blind sheets for raters, and the score that their answers give."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from tiktok_mobile.analysis import agreement
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Experiment, Video
from tiktok_mobile.store import Store
from tiktok_mobile.tables import parse_id, parse_yes_no, read_rows, write_csv
from tiktok_mobile.topics import Topic

SHOWN_FIELDS = ("description", "hashtags", "suggested_words", "nickname", "signature")
SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".numbers")
MAX_RATERS = 100


class Measures(Struct):
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    false_positive_rate: float | None

    @classmethod
    def of(cls, table: agreement.Confusion) -> "Measures":
        return cls(*(getattr(table, name) for name in cls.__struct_fields__))


class Score(Struct):
    simulated: bool
    topic: str
    classifier: str | None
    raters: dict[str, int]
    """How many videos each answered."""
    videos: int
    ties: int
    unknown: int
    """Videos with a majority, but no label from the classifier."""
    kappa: float | None
    counts: dict[str, float]
    sample: Measures
    feeds: Measures | None
    """Weighted to what the accounts were shown."""


def topic_of(experiment: Experiment) -> Topic:
    if experiment.topic is None:
        raise StudyError(
            f"Experiment {experiment.id} ({experiment.name}) has no topic, so no labels to check. "
            "Choose another with --experiment, or give exported videos to `tmobile classify`."
        )
    return Topic.model_validate(experiment.topic)


def sheet_folder(store: Store, experiment: Experiment) -> Path:
    return store.folder / "sheets" / f"{'simulated-' * store.simulated}experiment-{experiment.id}"


def rater_names(raters: str) -> list[str]:
    """From a number, or from names as "ana, ben". Each becomes a file's name."""
    names = [name for part in re.split("[,;]", raters) if (name := part.strip())]
    if re.fullmatch(r"\s*\d{1,61}\s*", raters):
        names = [f"rater-{number + 1}" for number in range(min(int(raters), MAX_RATERS + 1))]
    plain = {name.casefold() for name in names if re.fullmatch(r"\w[\w .'-]{0,60}", name)}
    if not 0 < len(plain) == len(names) <= MAX_RATERS:
        raise InputError(
            f'Give --raters a number up to {MAX_RATERS}, or distinct plain names such as "ana, ben".'
        )
    return names


def draw_sheets(
    experiment: Experiment, folder: Path, raters: Sequence[str], size: int, seed: int
) -> list[Path]:
    """One sample, in another order for each rater, with no hint of label, account or phase."""
    topic, videos = topic_of(experiment), shown_videos(experiment)
    paths = [folder / f"{rater}.csv" for rater in raters]
    if taken := next((path for path in paths if path.exists()), None):
        raise InputError(
            f"{taken} exists and may hold answers. Read them with `tmobile label --score`, "
            "or name other --raters or another --out folder."
        )
    sample = _sample(agreement.strata(experiment.feeds), size, random.Random(seed))
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        random.Random(f"{seed} {path.stem}").shuffle(sample)
        rows = (
            [key, topic.name, "", *(getattr(videos[key], field) for field in SHOWN_FIELDS)] for key in sample
        )
        write_csv(path, ("id", "topic", "on_topic", *SHOWN_FIELDS), rows)
    return paths


def _sample(strata: list[list[str]], size: int, chance: random.Random) -> list[str]:
    """Equally many from each stratum, as far as the smaller ones reach."""
    sample: list[str] = []
    for done, stratum in enumerate(sorted(strata, key=len)):
        sample += chance.sample(stratum, min(len(stratum), (size - len(sample)) // (len(strata) - done)))
    return sample


def _read_sheets(experiment: Experiment, paths: Iterable[Path]) -> agreement.Ratings:
    """The answers in sheets, or folders of them. A file's name is its rater's."""
    topic, videos = topic_of(experiment), shown_videos(experiment)
    ratings: dict[str, dict[str, bool]] = defaultdict(dict)
    for path in _sheets(paths):
        for row in read_rows(path, key="on_topic", lossy=True):
            if (answer := row.get("on_topic", parse_yes_no)) is None:
                continue
            if (video := row.get("id", parse_id)) not in videos:
                raise row.error(
                    f"experiment {experiment.id} showed no video with the id {video!r:.40}. "
                    "Restore the id, or name the sheet's experiment with --experiment."
                )
            if topic.name.isascii() and row.cells.get("topic", topic.name) != topic.name:
                raise row.error(
                    f"the topic is not {topic.name}. Name the sheet's experiment with --experiment."
                )
            if ratings[video].setdefault(path.stem, answer) != answer:
                raise row.error(f"{path.stem} answered both yes and no for video {video}. Remove one answer.")
    if not ratings:
        raise InputError(
            "No sheet holds an answer. Draw some with `tmobile label`, and fill in on_topic with yes or no."
        )
    return ratings


def _sheets(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            # Spreadsheets keep lock files beside an open sheet.
            inside = (file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~")))
            yield from (file for file in inside if file.suffix.lower() in SHEET_SUFFIXES)
        else:
            yield path


def score_sheets(store: Store, experiment: Experiment, paths: Iterable[Path]) -> Score:
    """Store the answers in place of earlier ones, and hold the analysis classifier against their majority."""
    topic, ratings = topic_of(experiment).name, _read_sheets(experiment, paths)
    store.set_ratings(topic, shown_videos(experiment), ratings)
    classifier = store.analysis_classifier(experiment)
    labels = {video: label.on_topic for video, label in store.labels(classifier or "").items()}
    truth = agreement.majority(ratings)
    table = agreement.confusion(truth, labels)
    weights = agreement.feed_weights(experiment.feeds, truth)
    return Score(
        simulated=store.simulated,
        topic=topic,
        classifier=classifier,
        raters=dict(sorted(Counter(rater for answers in ratings.values() for rater in answers).items())),
        videos=len(ratings),
        ties=len(ratings) - len(truth),
        unknown=len(truth.keys() - labels.keys()),
        kappa=agreement.fleiss_kappa(ratings),
        counts=table._asdict(),
        sample=Measures.of(table),
        feeds=Measures.of(agreement.confusion(truth, labels, weights)) if weights else None,
    )


def shown_videos(experiment: Experiment) -> dict[str, Video]:
    items = [it.item for feed in experiment.feeds for it in feed.shown if it.item and it.counted]
    if not items:
        raise StudyError(f"Experiment {experiment.id} has shown no videos. Repeat its command to finish it.")
    return {item.video.id: item.video for item in items}
