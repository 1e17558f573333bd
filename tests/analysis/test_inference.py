import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint, proportions_ztest
from statsmodels.stats.weightstats import ttost_ind

from tiktok_mobile.analysis.inference import (
    Arm,
    Comparison,
    agresti_coull,
    blocked_t,
    holm,
    judge,
    permutation_p,
    pooled_z,
    rogan_gladen,
)

quick = settings(derandomize=True, max_examples=40, deadline=None)


def feeds(seed, shape, share=0.2, correlation=0.02):
    """Counts of 200 videos, from accounts that differ from each other."""
    random, size = np.random.default_rng(seed), 1 / correlation - 1
    return Arm(random.binomial(200, random.beta(share * size, (1 - share) * size, shape)), 200)


@pytest.mark.parametrize("others", [1, 4])
def test_a_lone_account_gives_the_paired_t_test_over_runs(others):
    a, b = feeds(1, (5, 1), 0.3), feeds(2, (5, others))
    expected = stats.ttest_rel(a.shares()[:, 0], b.shares().mean(1))
    estimate = blocked_t(a, b)
    assert (estimate.p, estimate.df) == approx((expected.pvalue, 4))
    assert estimate.interval() == approx(tuple(expected.confidence_interval()))


def test_one_run_gives_welchs_test():
    a, b = feeds(1, (1, 4), 0.4), feeds(2, (1, 3), 0.1)
    expected = stats.ttest_ind(a.shares()[0], b.shares()[0], equal_var=False)
    assert (blocked_t(a, b).p, blocked_t(a, b).df) == approx((expected.pvalue, expected.df))


@pytest.mark.parametrize(("size_a", "size_b", "copies"), [(2, 2, False), (3, 3, False), (1, 4, True)])
def test_effect_and_standard_error_are_those_of_the_blocked_regression(size_a, size_b, copies):
    a, b = feeds(1, (5, size_a), 0.3), feeds(2, (5, size_b))
    runs = np.repeat(np.eye(5), size_a + size_b, 0)
    arm = np.tile([1] * size_a + [0] * size_b, 5)
    fit = OLS(np.hstack([a.shares(), b.shares()]).ravel(), np.column_stack([arm, runs])).fit()
    estimate = blocked_t(a, b, copies=copies)
    assert (estimate.effect, estimate.se) == approx((fit.params[0], fit.bse[0]))
    assert 4 <= estimate.df <= fit.df_resid


def test_between_runs_is_the_t_test_of_the_runs_differences():
    a, b = feeds(1, (5, 2), 0.3), feeds(2, (5, 2))
    expected = stats.ttest_1samp(a.shares().mean(1) - b.shares().mean(1), 0)
    assert blocked_t(a, b, between_runs=True).p == approx(expected.pvalue)


def test_equivalence_is_two_one_sided_tests():
    a, b = feeds(1, (1, 4)), feeds(2, (1, 5))
    expected = ttost_ind(a.shares()[0], b.shares()[0], -0.1, 0.1, usevar="unequal")[0]
    assert blocked_t(a, b).p_equivalence(0.1) == approx(expected)


@pytest.mark.parametrize("sizes", [(2, 2), (1, 1), (1, 4), (2, 4)])
@pytest.mark.parametrize(
    ("share", "correlations"), [(0.15, (0.02, 0.02)), (0.015, (1e-4, 1e-4)), (0.3, (0.05, 0.001))]
)
def test_level_and_coverage_hold_with_unequal_arms_and_variances(sizes, share, correlations):
    a, b = (feeds(at, (10_000, 5, sizes[at]), share, correlations[at]) for at in (0, 1))
    low, high = blocked_t(a, b).interval()
    assert np.mean(blocked_t(a, b).p <= 0.01) <= 0.015
    assert 0.93 <= np.mean((low <= 0) & (high >= 0)) <= 0.97


def test_an_effect_that_varies_by_run_leaves_each_claim_at_its_level():
    shape = (10_000, 5, 2)
    these_runs = np.array([[0.2], [0.25], [0.3], [0.35], [0.4]])
    any_runs = np.random.default_rng(0).uniform(0.15, 0.45, (10_000, 5, 1))
    b = feeds(1, shape, 0.3)
    assert np.mean(blocked_t(feeds(2, shape, these_runs), b).p <= 0.01) <= 0.01
    assert np.mean(blocked_t(feeds(2, shape, any_runs), b, between_runs=True).p <= 0.01) <= 0.015


def test_the_pooled_z_test_cries_wolf_where_accounts_differ():
    a, b = feeds(1, (2000, 5, 2)), feeds(2, (2000, 5, 2))
    assert np.mean(pooled_z(*a.totals(), *b.totals())[1] <= 0.01) > 0.15


def test_counts_that_tie_give_no_certainty():
    one_more = blocked_t(Arm([[1]] * 5, 200), Arm([[0]] * 5, 200))
    assert one_more.p > 0.01
    none = blocked_t(Arm([[0, 0]] * 5, 200), Arm([[0, 0]] * 5, 200))
    assert none.p == 1
    assert none.interval()[0] < 0 < none.interval()[1]
    assert pooled_z(0, 200, 0, 200) == (0, 1)


def test_a_run_that_lacks_an_arm_drops_out():
    a, b = feeds(1, (5, 2), 0.3), feeds(2, (5, 2))
    present = np.array([[0], [1], [1], [1], [1]])
    without = Arm(a.on_topic * present, 200 * present), b
    rest = Arm(a.on_topic[1:], 200), Arm(b.on_topic[1:], 200)
    np.testing.assert_allclose(blocked_t(*without), blocked_t(*rest))
    np.testing.assert_allclose(permutation_p(*without), permutation_p(*rest))


@quick
@given(st.integers(0, 999), st.integers(1, 3), st.integers(1, 3), st.integers(1, 3), st.booleans())
def test_many_experiments_at_once_equal_each_alone_and_sides_swap(seed, runs, size_a, size_b, copies):
    random = np.random.default_rng(seed)
    a, b = (
        Arm(random.binomial(n, 0.3), n)
        for n in (random.choice([0, 5, 200], (3, runs, size)) for size in (size_a, size_b))
    )
    together = np.array(blocked_t(a, b, copies=copies))
    alone = [
        blocked_t(*(Arm(x.on_topic[at], x.labelled[at]) for x in (a, b)), copies=copies) for at in range(3)
    ]
    np.testing.assert_allclose(together, np.transpose(alone))
    np.testing.assert_allclose(together * [[-1], [1], [1]], blocked_t(b, a, copies=copies), atol=1e-12)
    assert not (together[1] <= 0).any()


@pytest.mark.parametrize(("more", "fewer", "z"), [(122, 64, 4.854), (64, 19, 5.217), (122, 19, 9.557)])
def test_the_papers_pilot_counts(more, fewer, z):
    result = pooled_z(more, 400, fewer, 400)
    assert result == approx(proportions_ztest([more, fewer], [400, 400]))
    assert result[0] == approx(z, abs=0.001)


@pytest.mark.parametrize("hits", [0, 3, 89, 200])
def test_agresti_coull(hits):
    assert agresti_coull(hits, 200) == approx(proportion_confint(hits, 200, 0.01, "agresti_coull"))


def test_holm_agrees_with_statsmodels_and_skips_nan():
    p = [0.04, 0.001, 0.5, 0.012, 0.012, 0.9]
    adjusted = holm([[np.nan, *p], [*p, np.nan]])
    expected = multipletests(p, method="holm")[1]
    np.testing.assert_allclose(adjusted, [[np.nan, *expected], [*expected, np.nan]])


@pytest.mark.parametrize(("size_a", "size_b", "floor"), [(2, 2, 2 / 216), (1, 3, 1 / 64)])
def test_permutation_tries_every_assignment_within_runs(size_a, size_b, floor):
    a, b = feeds(1, (3, size_a), 0.25), feeds(2, (3, size_b))
    by_run = [
        [np.mean(order[:size_a]) - np.mean(order[size_a:]) for order in itertools.permutations(shares)]
        for shares in np.hstack([a.shares(), b.shares()])
    ]
    sums = np.abs([sum(choice) for choice in itertools.product(*by_run)])
    assert permutation_p(a, b) == approx((np.mean(sums >= sums[0] - 1e-12), floor))


def test_one_account_against_one_needs_eight_runs_to_permute_to_one_percent():
    floors = [permutation_p(Arm([[9]] * runs, 10), Arm([[1]] * runs, 10))[0] for runs in (5, 7, 8)]
    assert floors == approx([1 / 16, 1 / 64, 1 / 128])


def test_a_large_design_draws_its_permutations():
    a, b = feeds(1, (16, 1), 0.22), feeds(2, (16, 1))
    differences = (a.shares() - b.shares())[:, 0]
    sums = np.abs(np.array([*itertools.product((1, -1), repeat=16)]) @ differences)
    assert permutation_p(a, b)[0] == approx(np.mean(sums >= sums[0] - 1e-12), abs=0.01)


def test_verdicts():
    low, same, high = (feeds(at, (5, 4), share, 0.001) for at, share in enumerate((0.1, 0.1, 0.4)))
    lone = Arm([[50]], 200)
    family = {
        "higher": Comparison(high, low),
        "lower": Comparison(low, high),
        "inconclusive": Comparison(low, same),
        "equivalent": Comparison(low, same, 0.1),
        "different": Comparison(low, high, 0.1),
        "descriptive": Comparison(lone, Arm([[3, 4, 5]], 200)),
    }
    assert [each.verdict for each in judge([*family.values()], 0.01)] == [*family]
    assert judge([Comparison(low, same, 0.001)], 0.01)[0].verdict == "inconclusive"


def test_holm_keeps_a_family_at_its_level():
    family = [Comparison(feeds(at, (5000, 5, 1)), feeds(at + 9, (5000, 5, 1))) for at in range(4)]
    false = np.any([each.verdict != "inconclusive" for each in judge(family, 0.01)], 0)
    assert 0.005 < false.mean() <= 0.015


def test_clones_at_the_margin_are_seldom_called_equivalent():
    original = feeds(1, (5000, 5, 1), 0.4, 0.002)
    rates = [
        np.mean(
            judge([Comparison(feeds(2, (5000, 5, 4), share, 0.002), original, 0.1)], 0.01)[0].verdict
            == "equivalent"
        )
        for share in (0.4, 0.3)
    ]
    assert rates[0] > 0.9
    assert rates[1] <= 0.015


def test_rogan_gladen_undoes_a_classifiers_errors():
    assert rogan_gladen(0.3 * 0.8 + 0.7 * 0.05, 0.8, 0.05) == approx(0.3)
    assert rogan_gladen([0.01, 0.99], 0.8, 0.05).tolist() == [0, 1]
    assert np.isnan(rogan_gladen(0.3, 0.5, 0.5))
