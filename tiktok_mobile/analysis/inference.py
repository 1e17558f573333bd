"""Tests and intervals. Leading axes are separate experiments, so one call can test thousands."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy  # `special` loads on first use, which the report of an import never makes
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

PERMUTATIONS = 20_000
"""Up to this many assignments are all tried. Beyond it, this many are drawn."""

# What can't be estimated is NaN, without a warning.
_quiet = np.errstate(divide="ignore", invalid="ignore")


class Arm(NamedTuple):
    """One side of a contrast: counts shaped (..., runs, accounts). A missing account has 0 `labelled`."""

    on_topic: ArrayLike
    labelled: ArrayLike

    def counts(self) -> tuple[Floats, Floats]:
        hits, labelled = np.broadcast_arrays(
            np.asarray(self.on_topic, float), np.asarray(self.labelled, float)
        )
        return hits, labelled

    @_quiet
    def shares(self) -> Floats:
        hits, labelled = self.counts()
        return np.where(labelled > 0, hits / labelled, np.nan)

    def totals(self, axis: int | tuple[int, ...] = (-2, -1)) -> tuple[Floats, Floats]:
        """On-topic and labelled videos of all accounts, or with `axis=-1` of each run."""
        hits, labelled = self.counts()
        return hits.sum(axis), labelled.sum(axis)


class Estimate(NamedTuple):
    """A difference in shares. `se` and `df` are NaN where nothing is replicated."""

    effect: Floats
    se: Floats
    df: Floats

    @property
    def p(self) -> Floats:
        """Two-sided, against no difference."""
        return np.asarray(2 * scipy.special.stdtr(self.df, -np.abs(self.effect) / self.se))

    def p_equivalence(self, margin: float) -> Floats:
        """Two one-sided tests, against a difference of `margin` or more in either direction."""
        return np.asarray(scipy.special.stdtr(self.df, (np.abs(self.effect) - margin) / self.se))

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        half = scipy.special.stdtrit(self.df, (1 + level) / 2) * self.se
        return np.maximum(self.effect - half, -1), np.minimum(self.effect + half, 1)


class _Side(NamedTuple):
    means: Floats
    variance: Floats
    """Between accounts of one run."""
    df: Floats
    weight: Floats
    """What an account's variance is multiplied by in the variance of the effect."""
    floor: Floats


def _side(arm: Arm, used: NDArray[np.bool_]) -> _Side:
    shares = np.where(used[..., None], arm.shares(), np.nan)
    present = ~np.isnan(shares)
    sizes, runs = present.sum(-1), used.sum(-1)
    means = np.nansum(shares, -1) / sizes
    df = sizes.sum(-1) - runs
    variance = np.nansum((shares - means[..., None]) ** 2, (-2, -1)) / df
    weight = np.where(used, 1 / sizes, 0).sum(-1) / runs**2
    half_video = np.where(present, 0.5 / arm.counts()[1], 0)
    return _Side(means, variance, df, weight, weight * (half_video**2).sum((-2, -1)) / sizes.sum(-1))


@_quiet
def blocked_t(a: Arm, b: Arm, *, copies: bool = False, between_runs: bool = False) -> Estimate:
    """The t-test on accounts' shares, blocked by run: the mean over runs of a's mean share less b's.

    The effect's variance has two estimates that are unbiased whatever the arms' sizes and variances: from the
    runs' differences, and Welch's from the accounts within runs. They are pooled by their degrees of freedom.
    So a lone account against any others is the paired t-test over runs, one run is Welch's test, and equal
    arms have the standard error of `share ~ run + arm`. The claim is about these runs.

    `copies` says that the arms are meant to be alike, so a lone account is taken to vary as the other arm's
    do. `between_runs` uses the first estimate alone, which extends the claim to other runs even if the effect
    varies between them, at a cost in power.
    """
    used = (a.totals(-1)[1] > 0) & (b.totals(-1)[1] > 0)
    runs = used.sum(-1)
    one, other = _side(a, used), _side(b, used)
    differences = one.means - other.means
    effect = np.nansum(differences, -1) / runs
    between = np.nansum((differences - effect[..., None]) ** 2, -1) / (runs - 1) / runs

    replicated = (np.maximum if copies else np.minimum)(one.df, other.df) > 0
    within_df = np.where(replicated & (not between_runs), one.df + other.df, 0)
    mix = within_df / (within_df + runs - 1)
    parts = [(np.where(runs > 1, (1 - mix) * between, 0), runs - 1)]
    for side, opposite in ((one, other), (other, one)):
        weight = side.weight + np.where(opposite.df > 0, 0, opposite.weight)
        parts.append((np.where(side.df > 0, mix * weight * side.variance, 0), side.df))
    variance = sum(part for part, _ in parts)
    satterthwaite = variance**2 / sum(part**2 / np.maximum(df, 1) for part, df in parts)
    df = np.where(variance > 0, satterthwaite, within_df + runs - 1)

    # Counts can tie by chance, and that is no certainty: an account varies by half a video at least.
    se = np.sqrt(np.maximum(variance, one.floor + other.floor))
    return Estimate(effect, np.where(df > 0, se, np.nan), np.where(df > 0, df, np.nan))


@_quiet
def pooled_z(hits_a: ArrayLike, n_a: ArrayLike, hits_b: ArrayLike, n_b: ArrayLike) -> tuple[Floats, Floats]:
    """The two-proportion z and its two-sided p. It takes every video as independent, as Kaplan et al. do."""
    hits_a, n_a, hits_b, n_b = (np.asarray(each, float) for each in (hits_a, n_a, hits_b, n_b))
    pooled = (hits_a + hits_b) / (n_a + n_b)
    difference = hits_a / n_a - hits_b / n_b
    z = np.where(difference == 0, 0, difference / np.sqrt(pooled * (1 - pooled) * (1 / n_a + 1 / n_b)))
    return z, 2 * scipy.special.ndtr(-np.abs(z))


def agresti_coull(hits: ArrayLike, n: ArrayLike, level: float = 0.99) -> tuple[Floats, Floats]:
    z = scipy.special.ndtri((1 + level) / 2)
    size = np.asarray(n, float) + z**2
    centre = (np.asarray(hits, float) + z**2 / 2) / size
    half = z * np.sqrt(centre * (1 - centre) / size)
    return np.maximum(centre - half, 0), np.minimum(centre + half, 1)


def holm(p: ArrayLike) -> Floats:
    """Holm's adjusted p-values along the last axis. A NaN is no part of the family."""
    p = np.asarray(p, float)
    order = np.argsort(p, -1)
    remaining = (~np.isnan(p)).sum(-1, keepdims=True) - np.arange(p.shape[-1])
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, -1) * remaining, -1)
    return np.take_along_axis(np.minimum(stepped, 1), np.argsort(order, -1), -1)


class Comparison(NamedTuple):
    """A contrast's counts. With a `margin`, the question is whether the arms are equivalent."""

    a: Arm
    b: Arm
    margin: float | None = None


class Judgement(NamedTuple):
    estimate: Estimate
    verdict: NDArray[np.str_]
    """`higher`, `lower` or `inconclusive`. With a margin: `equivalent`, `different` or `inconclusive`.
    Without replicates: `descriptive`."""
    p_holm: Floats


def judge(family: Sequence[Comparison], alpha: float) -> list[Judgement]:
    """Give each contrast its verdict, with a chance of `alpha` at most that any of them is false.

    "No difference" and "a difference beyond the margin" can't both be true, so a contrast that tests both
    counts once in Holm's correction.
    """
    if not family:
        return []
    estimates, claims, ps = [], [], []
    for a, b, margin in family:
        estimate = blocked_t(a, b, copies=margin is not None)
        claim, p = np.where(estimate.effect > 0, "higher", "lower"), estimate.p
        if margin is not None:
            p_equivalence = estimate.p_equivalence(margin)
            alike = p_equivalence <= np.maximum(p, alpha)
            claim, p = np.where(alike, "equivalent", "different"), np.where(alike, p_equivalence, p)
        estimates.append(estimate)
        claims.append(claim)
        ps.append(p)
    adjusted = np.moveaxis(holm(np.stack(ps, -1)), -1, 0)
    return [
        Judgement(estimate, np.select([p <= alpha, p > alpha], [claim, "inconclusive"], "descriptive"), p)
        for estimate, claim, p in zip(estimates, claims, adjusted, strict=True)
    ]


def permutation_p(a: Arm, b: Arm) -> tuple[Floats, Floats]:
    """The two-sided p from reassigning accounts within runs, and the least that these sizes allow."""
    test = np.vectorize(_permute, otypes=[float, float], signature="(r,a),(r,b)->(),()")
    p, floor = test(a.shares(), b.shares())
    return p, floor


@cache
def _splits(size_a: int, size_b: int) -> Floats:
    """Each way to fill the two arms, as weights that give the difference of their means."""
    ways = np.array(list(combinations(range(size_a + size_b), size_a)))
    weights = np.full((len(ways), size_a + size_b), -1 / size_b)
    np.put_along_axis(weights, ways, 1 / size_a, 1)
    return weights


def _permute(a: Floats, b: Floats) -> tuple[float, float]:
    pairs = ((x[~np.isnan(x)], y[~np.isnan(y)]) for x, y in zip(a, b, strict=True))
    runs = [(np.concatenate([x, y]), len(x), len(y)) for x, y in pairs if len(x) and len(y)]
    if not runs:
        return math.nan, math.nan
    ways = math.prod(math.comb(size_a + size_b, size_a) for _, size_a, size_b in runs)
    # The first sum is the observed one.
    if ways <= PERMUTATIONS:
        sums = np.zeros(1)
        for shares, size_a, size_b in runs:
            sums = np.add.outer(_splits(size_a, size_b) @ shares, sums).ravel()
    else:
        sums, random = np.zeros(PERMUTATIONS), np.random.default_rng(0)
        for shares, size_a, _ in runs:
            drawn = random.permuted(np.tile(shares, (PERMUTATIONS, 1)), axis=1)
            drawn[0] = shares
            sums += drawn[:, :size_a].mean(1) - drawn[:, size_a:].mean(1)
    mirrored = all(size_a == size_b for _, size_a, size_b in runs)
    floor = max((1 + mirrored) / ways, 1 / PERMUTATIONS)
    return max(float(np.mean(np.abs(sums) >= abs(sums[0]) - 1e-12)), floor), floor


@_quiet
def rogan_gladen(share: ArrayLike, recall: ArrayLike, false_positive_rate: ArrayLike) -> Floats:
    """The true share behind a classifier's. NaN if the classifier is no better than chance."""
    informedness = np.subtract(recall, false_positive_rate, dtype=float)
    corrected = np.subtract(share, false_positive_rate, dtype=float) / informedness
    return np.where(informedness > 0, np.clip(corrected, 0, 1), np.nan)
