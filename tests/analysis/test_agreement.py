import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater

from tiktok_mobile.analysis.agreement import confusion, feed_weights, fleiss_kappa, majority, strata
from tiktok_mobile.records import Feed, Impression, Item, Video


def rated(*rows):
    return {
        str(video): {str(rater): bool(it) for rater, it in enumerate(row)} for video, row in enumerate(rows)
    }


def feed(labels):
    return Feed(1, 1, 1, "role", "a", 0, "done", [Impression(Item(Video(key)), 0, it) for key, it in labels])


@given(st.lists(st.tuples(*[st.booleans()] * 4), max_size=12))
def test_kappa_agrees_with_statsmodels(rows):
    rows.append((True, False, True, True))
    expected = inter_rater.fleiss_kappa([[sum(row), 4 - sum(row)] for row in rows])
    assert fleiss_kappa(rated(*rows)) == pytest.approx(expected)


def test_kappa_needs_two_raters_and_both_answers():
    assert fleiss_kappa(rated([1], [0])) is None
    assert fleiss_kappa(rated([1, 1], [1, 1])) is None
    assert fleiss_kappa(rated([1, 1, 1], [0, 0], [1])) == 1


def test_ties_and_unknown_labels_are_left_out():
    truth = majority(rated([1, 1, 0], [1, 0], [0, 0], [1], [1], [1], [0]))
    table = confusion(truth, {"0": True, "1": True, "2": True, "3": False, "4": None, "5": False, "6": False})
    assert table == (1, 2, 1, 1)
    assert (table.accuracy, table.precision, table.recall, table.f1) == (0.4, 0.5, 1 / 3, 0.4)
    assert confusion({"0": False}, {"0": False}).f1 is None


def test_weights_undo_the_stratification_even_for_another_classifier():
    chance = random.Random(1)
    truth = {str(key): chance.random() < 0.15 for key in range(2000)}
    first, second = ({k: chance.random() < (0.7 if yes else 0.05) for k, yes in truth.items()} for _ in "12")
    times = {key: chance.randint(1, 3) for key in truth}
    feeds = [feed((key, first[key]) for key in truth for _ in range(times[key]))]
    samples = [{k: truth[k] for group in strata(feeds) for k in chance.sample(group, 150)} for _ in range(30)]
    for labels in (first, second):
        whole = confusion(truth, labels, times)
        tables = [confusion(sample, labels, feed_weights(feeds, sample)) for sample in samples]
        assert fmean(it.recall for it in tables) == pytest.approx(whole.recall, abs=0.03)
        assert fmean(it.false_positive_rate for it in tables) == pytest.approx(
            whole.false_positive_rate, abs=0.01
        )
    assert confusion(samples[0], first).recall > 0.85  # unweighted, it flatters


def test_there_are_no_weights_while_a_stratum_is_unrated():
    feeds = [feed([("a", True), ("b", False), ("c", None), ("c", None)])]
    assert feed_weights(feeds, {"a"}) is None
    assert feed_weights(feeds, {"a", "b"}) == {"a": 1, "b": 3}
