"""The report's time, and the speed and error rates of its test."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from statsmodels.regression.linear_model import OLS

from benchmarks.harness import print_table, time_call, time_command, time_process
from tests.report.studies import fill
from tiktok_mobile.analysis.inference import Arm, blocked_t, pooled_z
from tiktok_mobile.report import summarise, write_report
from tiktok_mobile.store import Store

# No other tool writes such a report. This is the least that a script with pyplot's defaults would do.
PYPLOT = """
import matplotlib.pyplot as plt, numpy as np, scipy.stats
for number, panels in enumerate((1, 1, 1, 1, 1, 5)):
    figure, grid = plt.subplots(1, panels, squeeze=False, layout="constrained")
    for axes in grid.flat:
        axes.plot(np.arange(400)[:, None] * np.arange(6), label=list("abcdef"))
    grid[0, 0].legend()
    figure.savefig(f"{number}.svg"), figure.savefig(f"{number}.pdf")
"""

RANDOM = np.random.default_rng(1)


def best(run):
    return min((run() for _ in range(3)), key=lambda timing: timing.seconds)


def time_study(folder, runs, n):
    with Store(folder, simulated=True, write=True) as store:
        fill(store, runs=runs, n=n)
        name = f"{runs} runs, {sum(row.videos for row in summarise(store).feeds):,} videos"
        command = best(lambda: time_command("report", "--study", folder))
        summary, page = (time_call(lambda f=f: f(store), 2).seconds for f in (summarise, write_report))
    return name, command.seconds, command.cpu_seconds, command.peak_mb, summary, page


def time_reports():
    with tempfile.TemporaryDirectory() as scratch:
        sizes = ((2, 20), (5, 200), (20, 1000))
        rows = [time_study(Path(scratch, str(runs)), runs, n) for runs, n in sizes]
        plain = best(lambda: time_process([sys.executable, "-c", PYPLOT], Path(scratch)))
    rows.append(
        ("Baseline: six pyplot figures alone", plain.seconds, plain.cpu_seconds, plain.peak_mb, "", "")
    )
    print_table(
        "Report", ["Study", "Command, s", "CPU, s", "MB", "`summarise`, s", "`write_report`, s"], rows
    )


def feeds(shape, share, correlation):
    size = 1 / correlation - 1
    return Arm(RANDOM.binomial(200, RANDOM.beta(share * size, (1 - share) * size, shape)), 200)


def time_tests():
    a, b = feeds((2000, 5, 2), 0.16, 0.02), feeds((2000, 5, 2), 0.05, 0.02)
    shares = np.concatenate([a.shares(), b.shares()], -1).reshape(2000, -1)
    terms = np.column_stack([np.tile([1, 1, 0, 0], 5), np.repeat(np.eye(5), 4, 0)])
    rows = [
        ("`blocked_t`", time_call(lambda: blocked_t(a, b).p, 3).seconds),
        ("statsmodels `OLS`", time_call(lambda: [OLS(y, terms).fit().pvalues for y in shares], 3).seconds),
    ]
    print_table("Testing 2,000 experiments", ["Code", "Seconds"], rows)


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
    time_reports()
    time_tests()
    error_rates()
