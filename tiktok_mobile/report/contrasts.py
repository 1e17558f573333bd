"""From feeds to each contrast's effect, tests and verdict."""

from collections import defaultdict

import numpy as np

from tiktok_mobile.analysis.inference import (
    Arm,
    Comparison,
    Estimate,
    Floats,
    Judgement,
    blocked_t,
    permutation_p,
    pooled_z,
)
from tiktok_mobile.analysis.plan import Question
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.result import ContrastResult, Permutation, RunRow, Side, TTest, ZTest


def count_arms(evidence: Evidence, question: Question) -> tuple[list[int], Comparison]:
    """The runs in which both arms have an account that finished, and those accounts' counts.

    A share drifts along a feed, so part of a feed can't stand in for the whole.
    """
    phases, finished = set(question.phases), defaultdict(list)
    for row in evidence.rows:
        if row.phase in phases and row.finished:
            finished[row.run, row.role].append((row.on_topic or 0, row.labelled))
    by_run: dict[int, dict[str, Floats]] = defaultdict(dict)
    for (run, role), feeds in finished.items():
        if len(feeds) == len(phases) and any(labelled for _, labelled in feeds):
            by_run[run][role] = np.sum(feeds, 0)
    sides = question.a, question.b
    runs = [run for run, rows in by_run.items() if all(rows.keys() & side for side in sides)]

    def arm(roles: tuple[str, ...]) -> Arm:
        counts = np.zeros((2, len(runs), len(roles)))
        for at, place in np.ndindex(len(runs), len(roles)):
            counts[:, at, place] = by_run[runs[at]].get(roles[place], 0)
        return Arm(*counts)

    return runs, question.comparison(*map(arm, sides))


def contrast_result(
    evidence: Evidence, question: Question, runs: list[int], counts: Comparison, judgement: Judgement
) -> ContrastResult:
    a, b, margin = counts
    labels = question.labels or (" and ".join(question.a), " and ".join(question.b))
    result = ContrastResult(
        name=question.name,
        phases=question.phases,
        question=question.question,
        a=_side(labels[0], question.a, a),
        b=_side(labels[1], question.b, b),
        verdict=str(judgement.verdict),
        margin=margin,
        p_holm=None,
    )
    if not runs:
        return result
    alpha, estimate = evidence.plan.alpha, judgement.estimate
    result.effect = float(estimate.effect)
    result.pooled_z = _z_test(*pooled_z(*a.totals(), *b.totals()), alpha)
    effects = np.nanmean(a.shares(), -1) - np.nanmean(b.shares(), -1)
    result.runs = [
        RunRow(run, float(effect), _z_test(z, p, alpha))
        for run, effect, z, p in zip(runs, effects, *pooled_z(*a.totals(-1), *b.totals(-1)), strict=True)
    ]
    if result.verdict != "descriptive":
        result.account_level = _t_test(estimate)
        result.p_holm = float(judgement.p_holm)
        result.p_equivalence = None if margin is None else float(estimate.p_equivalence(margin))
        result.between_runs = _t_test(blocked_t(a, b, between_runs=True)) if len(runs) > 1 else None
        result.permutation = Permutation(*map(float, permutation_p(a, b)))
    return result


def _side(label: str, roles: tuple[str, ...], arm: Arm) -> Side:
    shares = arm.shares()
    share = float(np.nanmean(shares, -1).mean()) if shares.size else None
    on_topic, labelled = map(int, arm.totals())
    return Side(label, roles, int((~np.isnan(shares)).sum()), on_topic, labelled, share)


def _t_test(estimate: Estimate) -> TTest:
    low, high = map(float, estimate.interval())
    return TTest(float(estimate.se), float(estimate.df), (low, high), float(estimate.p))


def _z_test(z: Floats, p: Floats, alpha: float) -> ZTest:
    return ZTest(float(z), float(p), bool(p <= alpha))
