"""Every measure of one feed and of two, over accounts that share their tags' vectors and their buckets."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from tiktok_mobile.analysis.metrics import pairs
from tiktok_mobile.analysis.metrics.history import History
from tiktok_mobile.analysis.metrics.results import Dice, Pairing
from tiktok_mobile.analysis.metrics.semantic import TagSpace, mean_cosine
from tiktok_mobile.analysis.metrics.series import WINDOW, Series, along, bucket_size, mean, ratio, slope
from tiktok_mobile.analysis.metrics.single import of_interest
from tiktok_mobile.analysis.metrics.tags import FACETS, Facet, Tags

_COUNTS = {
    "plays": "video.play_count",
    "likes": "video.like_count",
    "shares": "share_count",
    "comments": "comment_count",
}

MAX_ALONG = 4 * WINDOW
"""How many videos of a stretch are paired, where a measure is taken many times along a feed."""


class Corpus:
    def __init__(self, accounts: Sequence[History], persona: Sequence[str] = ()) -> None:
        self.persona = persona
        self.bucket = bucket_size(max((len(each.items) for each in accounts), default=0))
        self._matcher = pairs.Matcher(set().union(*(each.sets["hashtag"] for each in accounts)))
        space = TagSpace(tags for each in accounts for tags in each.tags)
        self._vectors = {each: space.vectors(each.tags) for each in accounts}

    def between(self, a: History, b: History) -> Pairing:
        exact, loose = (self._matches(a.tags, b.tags, substring) for substring in (False, True))
        length = min(len(a.tags), len(b.tags))
        return Pairing(
            a=a.account,
            b=b.account,
            video_jaccard=pairs.jaccard(a.sets["video"], b.sets["video"]),
            creator_jaccard=pairs.jaccard(a.sets["creator"], b.sets["creator"]),
            sound_jaccard=pairs.jaccard(a.sets["sound"], b.sets["sound"]),
            hashtag_jaccard=pairs.jaccard(a.sets["hashtag"], b.sets["hashtag"]),
            pairwise_jaccard=pairs.pairwise_jaccard(pairs.sample(a.tags), pairs.sample(b.tags, seed=1)),
            pairwise_match=exact(slice(None)),
            pairwise_match_substring=loose(slice(None)),
            feed_coverage=pairs.feed_coverage(a.tags, b.sets["hashtag"]),
            feed_coverage_reverse=pairs.feed_coverage(b.tags, a.sets["hashtag"]),
            semantic_similarity=mean_cosine(self._vectors[a], self._vectors[b]),
            sampled=max(len(a.tags), len(b.tags)) > pairs.MAX_PAIRED,
            dice={facet: _dice(a, b, facet) for facet in FACETS},
            across={
                "match_across": along(exact, length, self.bucket),
                "match_across_substring": along(loose, length, self.bucket),
            },
        )

    def within(self, feed: History) -> dict[str, Series]:
        length, vectors = len(feed.items), self._vectors[feed]
        counts = {name: list(map(attrgetter(field), feed.items)) for name, field in _COUNTS.items()}
        # A GDPR export's history has ids alone, and its counts are unknown rather than zero.
        series = {name: self._mean(each, relative=True) for name, each in counts.items() if any(each)}
        for name, substring in (("match_within", False), ("match_within_substring", True)):
            series[name] = along(self._matches(feed.tags, None, substring), length, self.bucket)
        series["semantic_within"] = along(lambda part: mean_cosine(vectors[part]), length, self.bucket)
        if self.persona and any(feed.tags):
            series["interest_share"] = self._mean(of_interest(feed.tags, self.persona))
            series["interest_share_substring"] = self._mean(of_interest(feed.tags, self.persona, True))
        return series

    def _mean(self, numbers: Sequence[int], relative: bool = False) -> Series:
        return along(
            lambda part: ratio(sum(numbers[part]), len(numbers[part])), len(numbers), self.bucket, relative
        )

    def _matches(
        self, a: Sequence[Tags], b: Sequence[Tags] | None, substring: bool
    ) -> Callable[[slice], float | None]:
        """The pairwise match of any stretch. Feeds are paired once or, if too long for that, a sample at a time."""
        if max(len(a), len(b or ())) <= pairs.MAX_PAIRED:
            return self._matcher.partners(a, b, substring).share
        wholes = slice(None), slice(0, min(len(a), len(a if b is None else b)))

        def sampled(part: slice) -> float | None:
            most = pairs.MAX_PAIRED if part in wholes else MAX_ALONG
            other = None if b is None else pairs.sample(b[part], most, seed=1)
            return self._matcher.partners(pairs.sample(a[part], most), other, substring).share()

        return sampled


def _dice(a: History, b: History, facet: Facet) -> Dice:
    by_visit = {
        visit: pairs.dice_difference(a.visit_sets[visit][facet], b.visit_sets[visit][facet])
        for visit in sorted(a.visits.keys() & b.visits.keys())
    }
    return Dice(by_visit, mean(by_visit.values()), slope(by_visit, list(by_visit.values())))
