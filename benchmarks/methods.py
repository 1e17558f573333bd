"""The verdict's false alarms, and two shortcuts beside the plain way: `python -m benchmarks.methods`."""

from itertools import combinations

import numpy as np
from statsmodels.regression.linear_model import OLS

from benchmarks.harness import print_table, time_call
from tiktok_mobile.analysis.inference import Arm, blocked_t, pooled_z
from tiktok_mobile.analysis.metrics.semantic import DIMENSIONS, mean_cosine

RANDOM = np.random.default_rng(1)


def feeds(shape, share, correlation):
    size = 1 / correlation - 1
    return Arm(RANDOM.binomial(200, RANDOM.beta(share * size, (1 - share) * size, shape)), 200)


def shortcuts():
    a, b = feeds((2000, 5, 2), 0.16, 0.02), feeds((2000, 5, 2), 0.05, 0.02)
    shares = np.concatenate([a.shares(), b.shares()], -1).reshape(2000, -1)
    terms = np.column_stack([np.tile([1, 1, 0, 0], 5), np.repeat(np.eye(5), 4, 0)])
    vectors = np.full((1000, DIMENSIONS), DIMENSIONS**-0.5, np.float32)
    jobs = [
        (
            "The t-test of 2,000 experiments",
            lambda: blocked_t(a, b).p,
            "A loop over statsmodels' `OLS`",
            lambda: [OLS(y, terms).fit().pvalues for y in shares],
        ),
        (
            "Semantic similarity of 1,000 posts, from their vectors' sum",
            lambda: mean_cosine(vectors),
            "Pair by pair",
            lambda: np.mean([x @ y for x, y in combinations(vectors, 2)]),
        ),
    ]
    rows = (
        [job, 1000 * time_call(ours, 3).seconds, way, 1000 * time_call(plain, 3).seconds]
        for job, ours, way, plain in jobs
    )
    print_table("Inside the analysis", ["Job", "ms", "Baseline", "Its ms"], rows)


def error_rates(trials=40_000):
    """Each case: the share, each arm's correlation within accounts, and the spread of a's share over runs."""
    cases = {
        "Alike": (0.15, 0.02, 0.02, 0),
        "Rare topic": (0.015, 1e-4, 1e-4, 0),
        "First arm varies": (0.3, 0.05, 0.001, 0),
        "Skewed": (0.3, 0.4, 0.4, 0),
        "Effect varies by run": (0.3, 0.02, 0.02, 0.12),
    }
    tests = {
        "verdict": lambda a, b: blocked_t(a, b).p,
        "between runs": lambda a, b: blocked_t(a, b, between_runs=True).p,
        "pooled z": lambda a, b: pooled_z(*a.totals(), *b.totals())[1],
    }
    layouts = [(5, 2, 2), (5, 1, 1), (5, 1, 4), (1, 2, 2), (1, 2, 4)]
    rows = []
    for (runs, size_a, size_b), test in [
        *((it, "verdict") for it in layouts),
        *((layouts[0], it) for it in [*tests][1:]),
    ]:
        rows.append([f"{size_a} against {size_b}", runs, test])
        for share, in_a, in_b, spread in cases.values():
            a = feeds(
                (trials, runs, size_a), share + RANDOM.uniform(-spread, spread, (trials, runs, 1)), in_a
            )
            p = tests[test](a, feeds((trials, runs, size_b), share, in_b))
            rows[-1].append(f"{np.mean(p <= 0.01):.1%}")
    print_table("False alarms at 1%", ["Accounts", "Runs", "Test", *cases], rows)


if __name__ == "__main__":
    shortcuts()
    error_rates()
