"""How often each test finds an effect or cries wolf, and how many runs a design needs.

Arms hold the counts of many experiments, shaped (trials, runs, accounts).
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from tiktok_mobile.analysis.inference import Arm, Comparison, Judgement, judge, pooled_z
from tiktok_mobile.analysis.plan import Plan, Question

RUN_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50)
SEARCH_TRIALS = 1000
"""Experiments drawn for each of those counts."""


class Rates(msgspec.Struct):
    """How often each test calls the arms different at the design's level, before Holm's correction."""

    account_level: float | None
    """`None` without replicates."""
    pooled_z: float
    """On the videos of all runs."""
    pooled_z_per_run: float


class ContrastPower(msgspec.Struct):
    name: str
    phase: int
    share_a: float
    share_b: float
    rejection_rate: Rates
    false_alarm_rate: Rates
    """With both arms drawn from accounts like those of arm b."""
    verdicts: dict[str, float]
    """How often the report gives each verdict, after Holm's correction."""
    power: float | None
    """How often it gives the one that fits the two shares."""
    runs_needed: int | None
    """`None` if none of `RUN_COUNTS` reaches the target."""


class PowerReport(msgspec.Struct):
    simulated: bool
    """Whether the accounts' behaviour comes from the sandbox, as it does for a sandbox study's pilot too."""
    design: str
    topic: str | None
    world: str | None
    """`None` for a pilot."""
    runs: int
    trials: int
    alpha: float
    target: float
    contrast: str
    """The first contrast with replicates."""
    rejection_rate: Rates
    """That contrast's."""
    contrasts: list[ContrastPower]
    dispersion: dict[str, float] = {}
    """A pilot's, by contrast."""


def assess(plan: Plan, family: Sequence[Comparison], target: float, rng: Generator) -> list[ContrastPower]:
    """`family` holds the counts of each of the plan's contrasts."""
    truths = [_truth(each) for each in family]
    needed = _runs_needed(plan, family, truths, target, rng)
    nulls = [_without_effect(each, rng) for each in family]
    results = []
    for at, (found, null) in enumerate(zip(judge(family, plan.alpha), judge(nulls, plan.alpha), strict=True)):
        question, counts = plan.contrasts[at], family[at]
        rates = _rates(counts, found, plan.alpha)
        verdicts = {str(each): _mean(found.verdict == each) for each in np.unique(found.verdict)}
        results.append(
            ContrastPower(
                question.name,
                question.phase,
                _mean(counts.a.shares()),
                _mean(counts.b.shares()),
                rates,
                _rates(nulls[at], null, plan.alpha),
                verdicts,
                None if rates.account_level is None else verdicts.get(truths[at], 0.0),
                needed.get(at),
            )
        )
    return results


def dispersion(pilot: Comparison) -> float | None:
    """The variance between like accounts, as a multiple of what independent videos would give.

    `None` if no arm has two accounts with something to vary.
    """
    squares, df = 0.0, 0
    for arm in pilot.a, pilot.b:
        hits, labelled = arm.counts()
        hits, labelled = hits[labelled > 0], labelled[labelled > 0]
        if 0 < hits.sum() < labelled.sum():
            share = hits.sum() / labelled.sum()
            squares += ((hits - share * labelled) ** 2 / (labelled * share * (1 - share))).sum()
            df += len(hits) - 1
    return float(squares / df) if df else None


def imitate(
    question: Question, pilot: Comparison, shape: tuple[int, int], effect: float | None, rng: Generator
) -> Comparison:
    """(Trials, runs) of accounts with a pilot's shares and dispersion, or with arms `effect` apart."""
    share_a, share_b = _mean(pilot.a.shares()), _mean(pilot.b.shares())
    if effect is not None and pilot.margin is None:
        lower = question.expect == "lower" if question.expect else share_a < share_b
        share_a = share_b + (-effect if lower else effect)
    spread = dispersion(pilot) or 1.0

    def arm(seen: Arm, share: float) -> Arm:
        labelled = seen.counts()[1]
        n = round(labelled[labelled > 0].mean())
        # A beta distribution can vary less than a binomial one, as a self-correcting feed does.
        size, share = max(n / spread - 1, 0.01), min(max(share, 0.1 / n), 1 - 0.1 / n)
        shares = rng.beta(share * size, (1 - share) * size, (*shape, labelled.shape[-1]))
        return Arm(np.round(n * shares), n)

    return Comparison(arm(pilot.a, share_a), arm(pilot.b, share_b), pilot.margin)


def _mean(values: ArrayLike) -> float:
    known = np.asarray(values, float)
    return float(np.nansum(known) / max(np.isfinite(known).sum(), 1))


def _truth(counts: Comparison) -> str:
    effect = _mean(counts.a.shares()) - _mean(counts.b.shares())
    if counts.margin is None:
        return "higher" if effect > 0 else "lower"
    return "equivalent" if abs(effect) < counts.margin else "different"


def _rates(counts: Comparison, judgement: Judgement, alpha: float) -> Rates:
    a, b, _ = counts
    return Rates(
        None if (judgement.verdict == "descriptive").all() else _mean(judgement.estimate.p <= alpha),
        _mean(pooled_z(*a.totals(), *b.totals())[1] <= alpha),
        _mean(pooled_z(*a.totals(-1), *b.totals(-1))[1] <= alpha),
    )


def _without_effect(counts: Comparison, rng: Generator) -> Comparison:
    pool = np.reshape(counts.b.counts(), (2, -1))
    a, b = (Arm(*pool[:, rng.integers(pool.shape[1], size=arm.shares().shape)]) for arm in counts[:2])
    return Comparison(a, b, counts.margin)


def _runs_needed(
    plan: Plan, family: Sequence[Comparison], truths: Sequence[str], target: float, rng: Generator
) -> dict[int, int]:
    """Experiments of other sizes are put together from the simulated runs."""
    repeated = [not plan.phases[question.phase - 1].shared for question in plan.contrasts]
    needed: dict[int, int] = {}
    for runs in RUN_COUNTS:
        if len(needed) >= sum(repeated):
            break
        draws = rng.random((SEARCH_TRIALS, runs))
        resized = [
            _take_runs(each, draws if repeats else draws[:, :1])
            for each, repeats in zip(family, repeated, strict=True)
        ]
        for at, judgement in enumerate(judge(resized, plan.alpha)):
            if repeated[at] and _mean(judgement.verdict == truths[at]) >= target:
                needed.setdefault(at, runs)
    return needed


def _take_runs(counts: Comparison, draws: np.ndarray) -> Comparison:
    def take(arm: Arm) -> Arm:
        pools = (each.reshape(-1, each.shape[-1]) for each in arm.counts())
        return Arm(*(pool[(draws * len(pool)).astype(int)] for pool in pools))

    return Comparison(take(counts.a), take(counts.b), counts.margin)
