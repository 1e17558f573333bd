"""How well raters agree with each other, and a classifier with them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from tiktok_mobile.records import Feed

Ratings = Mapping[str, Mapping[str, bool]]
"""Video id, then rater, to the answer."""


class Confusion(NamedTuple):
    """Counts or weights. A measure is `None` where nothing bears on it."""

    tp: float
    fn: float
    fp: float
    tn: float

    @property
    def accuracy(self) -> float | None:
        return _share(self.tp + self.tn, self.fp + self.fn)

    @property
    def precision(self) -> float | None:
        return _share(self.tp, self.fp)

    @property
    def recall(self) -> float | None:
        return _share(self.tp, self.fn)

    @property
    def false_positive_rate(self) -> float | None:
        return _share(self.fp, self.tn)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.tp, self.fp + self.fn)


def _share(part: float, rest: float) -> float | None:
    return part / (part + rest) if part + rest else None


def fleiss_kappa(ratings: Ratings) -> float | None:
    """Over videos with two answers or more, however many each has. `None` if all answers are the same."""
    tallies = [(sum(answers.values()), len(answers)) for answers in ratings.values() if len(answers) > 1]
    yes = fmean(k / n for k, n in tallies) if tallies else 0
    if yes in (0, 1):
        return None
    disagreement = fmean(k * (n - k) / (n * (n - 1)) for k, n in tallies)
    return 1 - disagreement / (yes * (1 - yes))


def majority(ratings: Ratings) -> dict[str, bool]:
    """Ties are left out."""
    leads = {video: 2 * sum(answers.values()) - len(answers) for video, answers in ratings.items()}
    return {video: lead > 0 for video, lead in leads.items() if lead}


def confusion(
    truth: Mapping[str, bool],
    predicted: Mapping[str, bool | None],
    weights: Mapping[str, float] | None = None,
) -> Confusion:
    """A video with an unknown label, or missing from the `weights` given, is left out."""
    cells: dict[tuple[bool, bool | None], float] = defaultdict(int)
    for video, actual in truth.items():
        cells[actual, predicted.get(video)] += 1 if weights is None else weights.get(video, 0)
    return Confusion(cells[True, True], cells[True, False], cells[False, True], cells[False, False])


def _showings(feeds: Iterable[Feed]) -> list[tuple[str, bool | None]]:
    return [(it.item.video.id, it.on_topic) for feed in feeds for it in feed.shown if it.item and it.counted]


def strata(feeds: Iterable[Feed]) -> list[list[str]]:
    """The videos that an account took as on topic, and the rest. No later classifier changes these."""
    showings = _showings(feeds)
    taken = {video for video, on_topic in showings if on_topic}
    return [sorted(group) for group in (taken, {video for video, _ in showings} - taken) if group]


def feed_weights(feeds: Collection[Feed], rated: Collection[str]) -> dict[str, float] | None:
    """How many showings each rated video stands for, in a sample drawn at random within `strata`.

    `None` if a stratum has no rated video, since nothing then stands for it.
    """
    times = Counter(video for video, _ in _showings(feeds))
    weights: dict[str, float] = {}
    for stratum in strata(feeds):
        if not (sampled := [video for video in stratum if video in rated]):
            return None
        scale = sum(times[video] for video in stratum) / sum(times[video] for video in sampled)
        weights |= {video: times[video] * scale for video in sampled}
    return weights
