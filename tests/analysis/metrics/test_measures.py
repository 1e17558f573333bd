"""Each measure against its definition, written out the slow way."""

import random
from itertools import combinations, permutations, product, starmap
from operator import eq
from statistics import fmean

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiktok_mobile.analysis.metrics import pairs
from tiktok_mobile.analysis.metrics.history import History, noise_pairs
from tiktok_mobile.analysis.metrics.semantic import TagSpace, mean_cosine
from tiktok_mobile.analysis.metrics.summary import compare
from tiktok_mobile.analysis.metrics.tags import clean_tags
from tiktok_mobile.records import Impression, Item, Video

posts = st.lists(
    st.frozensets(st.text("ab猫", min_size=1, max_size=3), max_size=3), min_size=2, max_size=6
).filter(any)


def feed(*tags):
    return History.of(Video(str(number), hashtags=tuple(each.split())) for number, each in enumerate(tags))


def visits(role, run, *ids):
    shown = {number: [Impression(Item(Video(each)), 0) for each in own] for number, own in enumerate(ids, 1)}
    return History(f"{role}{run}", shown, role, run)


@settings(max_examples=60)
@given(posts, posts, st.integers(0, 2), st.integers(1, 6))
def test_pairwise_measures(a, b, start, stop):
    assert pairs.pairwise_jaccard(a, b) == pytest.approx(
        fmean(len(x & y) / (len(x | y) or 1) for x, y in product(a, b))
    )
    matcher, ways = pairs.Matcher(frozenset().union(*a, *b)), {False: eq, True: lambda s, t: s in t or t in s}
    for part, substring, other in product((slice(None), slice(start, stop)), ways, (b, None)):
        couples = [*(product(a[part], b[part]) if other else permutations(a[part], 2))]
        hits = [any(starmap(ways[substring], product(x, y))) for x, y in couples]
        countable = couples and any(a[part]) and any((other or a)[part])
        share = matcher.partners(a, other, substring).share(part)
        assert share == (pytest.approx(fmean(hits)) if countable else None)


def test_generic_tags_go_and_interests_stay():
    generic = ("FYP", "fypシ゚viral", "fyppppp", "foryoupage❤️", "viral_video", "😂")
    assert clean_tags((*generic, "FoodTikTok", "fyre", "Киев", "खाना", "usa🇺🇸")) == {
        *("foodtiktok", "fyre", "киев", "खाना", "usa")
    }


def test_sets_leave_out_live_cards_and_unknown_values():
    a = [
        Item(Video("1", hashtags=("x", "y"), author_id="p")),
        Item(Video("2"), "ad"),
        Item(Video("3"), "live"),
    ]
    b = [Video("1", hashtags=("x",), author_id="p"), Video("3", hashtags=("z",), author_id="q")]
    result = compare(History.of(a), History.of(b))
    assert (result.video_jaccard, result.creator_jaccard, result.hashtag_jaccard) == (1 / 3, 1 / 2, 1 / 3)
    assert (result.sound_jaccard, result.feed_coverage, result.feed_coverage_reverse) == (None, 1, 0.5)


def test_dice_is_set_beside_the_noise():
    control, treated = (
        visits("control", 1, "abcd", "efgh", "ijkl"),
        visits("treated", 1, "abcd", "efXY", "ZZ"),
    )
    others = [control, treated, visits("control", 2, "abcW", "efgW", "ijkW")]
    result = compare(treated, control, others)
    assert result.dice["video"].by_visit == {1: 0, 2: 0.5, 3: 1}
    assert (result.dice["video"].trend, result.dice["video"].above_noise) == (0.5, 0.25)
    assert not result.noise.same_run
    twin = visits("control-2", 1, "a")
    assert noise_pairs([*others, twin]) == [(control, twin)]


def test_numbered_baselines_are_twins_and_other_baselines_are_not():
    first, second, cloned, watcher = (
        visits(role, 1, "a") for role in ("baseline-1", "baseline-2", "cloned-baseline", "baseline-watcher")
    )
    assert noise_pairs([first, cloned, watcher, second]) == [(first, second)]
    assert cloned.is_control and not watcher.is_control


def test_popularity_compares_the_ends_and_fits_a_trend():
    falling = History.of(Video(str(number), play_count=2000 - number) for number in range(1000))
    plays = compare(falling, falling).accounts[0].series["plays"]
    assert (plays.first, plays.last, len(plays.buckets)) == (1938, 1063, 8)
    assert (plays.change, plays.trend) == pytest.approx((1063 / 1938 - 1, -100))


def test_interest_share():
    series = compare(feed("Cat", "cutecat", "ca", ""), feed("x"), persona=["#cat"]).accounts[0].series
    assert (series["interest_share"].overall, series["interest_share_substring"].overall) == (0.25, 0.5)


def test_reappearance_counts_only_what_was_acted_on_earlier():
    def by(authors, acted=()):
        shown = [
            Impression(Item(Video("1", author_id=it)), 0, targeted=n in acted) for n, it in enumerate(authors)
        ]
        return History("", {1: shown})

    actor, control = compare(by("qpqpq", acted=(1, 2)), by("pqqrp")).accounts
    assert (actor.reappearance["creator"], actor.reappearance_in_partner["creator"]) == (2 / 3, 1 / 3)
    assert control.reappearance["creator"] is None


def test_tags_that_keep_company_are_alike():
    draw = random.Random(1)
    topics = [
        [frozenset(f"{topic}{tag}" for tag in draw.sample(range(30), 3)) for _ in range(100)]
        for topic in "abcde"
    ]
    space = TagSpace(tags for topic in topics for tags in topic)
    alone = [space.vectors([frozenset([tag]) for tag in frozenset().union(*topic)]) for topic in topics]
    assert mean_cosine(alone[0]) > mean_cosine(alone[0], alone[1]) + 0.3
    vectors = space.vectors([*topics[0][:9], frozenset(), *topics[1][:9]])
    assert mean_cosine(vectors) == pytest.approx(
        np.mean([x @ y for x, y in combinations(vectors[vectors.any(1)], 2)]), abs=1e-5
    )


def test_a_sample_is_flagged_and_close():
    long = feed(*["x", "y", "y", "y"] * (pairs.MAX_PAIRED // 2))
    result = compare(long, feed("x"))
    assert result.sampled
    assert result.pairwise_match == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("tags", [(), ("",), ("x",), ("", ""), ("x y", "fyp")])
def test_tiny_feeds_give_numbers_or_none(tags):
    result = compare(feed(*tags), feed(*tags), persona=["x"])
    assert result.video_jaccard == (1 if tags else None)
    assert "nan" not in repr(msgspec.to_builtins(result))
