import pytest
from pytest import approx

from tests.report.studies import fill
from tiktok_mobile import Results
from tiktok_mobile.report.terminal import render

SHARES = {(1, "a-1"): 0.3, (1, "a-2"): 0.3}


def rate(store, size, wrong):
    """Rate `size` videos of each label. Raters overrule the label of the first `wrong[label]`."""
    shown = [it for feed in store.experiment().feeds for it in feed.shown]
    for label in (True, False):
        videos = [it.item.video.id for it in shown if it.on_topic is label][:size]
        answers = {video: {"r": label != (at < wrong[label])} for at, video in enumerate(videos)}
        store.set_ratings("cooking", videos, answers)
    return sum(it.on_topic for it in shown) / len(shown)


def test_a_stratified_sheet_is_reweighted_to_the_feeds(store):
    fill(store, "aa", SHARES, n=100)
    before = Results(store).report().contrasts[0]
    labelled = rate(store, 100, {True: 10, False: 5})
    report = Results(store).report()

    true_share = labelled * 0.9 + (1 - labelled) * 0.05
    recall, false_rate = labelled * 0.9 / true_share, labelled * 0.1 / (1 - true_share)
    error, (contrast,) = report.classifier_error, report.contrasts
    assert (error.rated, error.recall, error.false_positive_rate) == approx((200, recall, false_rate))
    assert sum(role.corrected_share for role in report.roles) / 4 == approx(true_share)
    assert contrast.corrected_effect == approx(contrast.effect / (recall - false_rate))
    assert (contrast.verdict, contrast.p_holm) == (before.verdict, before.p_holm)

    low, high = (bound / (recall - false_rate) for bound in contrast.account_level.interval)
    assert contrast.corrected_interval[0] < low < high < contrast.corrected_interval[1]
    assert "Corrected" in render(report)


@pytest.mark.parametrize(("size", "wrong"), [(9, 0), (20, 15)])
def test_too_few_ratings_or_a_useless_classifier_correct_nothing(store, size, wrong):
    fill(store, "aa", SHARES, runs=2, n=50)
    rate(store, size, {True: wrong, False: wrong})
    report = Results(store).report()
    assert (report.roles[0].corrected_share, report.contrasts[0].corrected_effect) == (None, None)
    assert (report.classifier_error is None) == (size < 10)
