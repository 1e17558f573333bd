"""What changed between two experiments of one design."""

from collections import defaultdict
from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import scipy
from msgspec import Struct

from tiktok_mobile.analysis.metrics.corpus import Corpus
from tiktok_mobile.analysis.metrics.history import History, histories, persona_of
from tiktok_mobile.analysis.metrics.pairs import jaccard
from tiktok_mobile.analysis.metrics.results import Figures, Measures, spreads
from tiktok_mobile.analysis.metrics.series import difference
from tiktok_mobile.analysis.metrics.summary import measure_accounts
from tiktok_mobile.analysis.metrics.tags import Facet
from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Experiment
from tiktok_mobile.report.result import ContrastResult, Interval, Report
from tiktok_mobile.report.summary import judge_experiments
from tiktok_mobile.store import Store


class Dated(Struct):
    study: str
    experiment: int
    started_ms: int


class Change(Struct):
    """A mean over accounts, or over pairs of an account and its control."""

    of: str
    measure: str
    before: float | None
    after: float | None
    change: float | None
    noise_before: float | None = None
    noise_after: float | None = None
    """The same measure among the controls."""


class EffectChange(Struct):
    contrast: str
    before: float | None
    after: float | None
    verdict_before: str
    verdict_after: str
    change: float | None
    interval: Interval | None
    """95%, by Welch's method, with no correction for the number of contrasts."""


class Changes(Struct):
    simulated: bool
    design: str
    before: Dated
    after: Dated
    settings_that_differ: list[str]
    video_jaccard: float | None
    """Between all that the two experiments were shown."""
    hashtag_jaccard: float | None
    effects: list[EffectChange]
    changes: list[Change]


class _Side(NamedTuple):
    dated: Dated
    experiment: Experiment
    report: Report
    accounts: list[History]


def compare_experiments(first: tuple[Store, int | None], second: tuple[Store, int | None]) -> Changes:
    """Each is a study and an experiment's number, or None for its latest. The earlier one is `before`."""
    old, new = sorted((_side(*first), _side(*second)), key=lambda side: side.dated.started_ms)
    _refuse_unlike(old, new)
    # One corpus, since tag vectors from two trainings can't be compared.
    corpus = Corpus([*old.accounts, *new.accounts], persona_of(old.experiment))
    (before, usual_before), (after, usual_after) = (
        _means(side.report, measure_accounts(corpus, side.accounts)) for side in (old, new)
    )
    later = {each.name: each for each in new.report.contrasts}
    was, is_now = _settings(old), _settings(new)
    return Changes(
        simulated=old.report.simulated,
        design=old.report.name,
        before=old.dated,
        after=new.dated,
        settings_that_differ=[key for key in was | is_now if was.get(key) != is_now.get(key)],
        video_jaccard=jaccard(_all(old.accounts, "video"), _all(new.accounts, "video")),
        hashtag_jaccard=jaccard(_all(old.accounts, "hashtag"), _all(new.accounts, "hashtag")),
        effects=[_effect(each, later[each.name]) for each in old.report.contrasts if each.name in later],
        changes=[
            Change(
                of, name, value, now, difference(now, value), usual_before.get(name), usual_after.get(name)
            )
            for (of, name), value in before.items()
            if (now := after.get((of, name))) is not None
        ],
    )


def _side(store: Store, key: int | None) -> _Side:
    report, (evidence,) = judge_experiments(store, key)
    experiment = evidence.experiment
    return _Side(
        Dated(str(store.folder), experiment.id, experiment.started_ms),
        experiment,
        report,
        histories(experiment),
    )


def _refuse_unlike(old: _Side, new: _Side) -> None:
    if old.report.simulated != new.report.simulated:
        raise InputError("One experiment is simulated and the other real. Compare two of one kind.")
    kinds = [
        (side.experiment.design.get("imported") or side.report.name, side.report.topic) for side in (old, new)
    ]
    if kinds[0] != kinds[1]:
        first, second = (" on ".join(filter(None, kind)) for kind in kinds)
        raise InputError(
            f"One experiment is {first} and the other {second}. Compare two of one design and topic."
        )


def _settings(side: _Side) -> dict[str, object]:
    return side.experiment.design | {"classifier": side.report.provenance.get("classifier")}


def _all(accounts: Sequence[History], facet: Facet) -> set[str]:
    return set().union(*(each.sets[facet] for each in accounts))


def _means(report: Report, measures: Measures) -> tuple[dict[tuple[str, str], float], dict[str, float]]:
    """Each figure by its subject and name, and the controls' by name."""
    roles = {each.account: each.role for each in measures.accounts}
    rows: dict[str, list[Figures]] = defaultdict(list)
    for row in report.roles:
        rows[f"{row.role}, phase {row.phase}"].append({"on_topic_share": row.share})
    for pair in measures.pairs:
        rows[f"{roles[pair.a]} v {roles[pair.b]}"].append(pair.figures())
    for account in measures.accounts:
        rows[account.role].append(account.figures())
    own = {(of, name): it.mean for of, figures in rows.items() for name, it in spreads(figures).items()}
    usual = measures.controls | (measures.noise.figures if measures.noise else {})
    return own, {name: it.mean for name, it in usual.items()}


def _effect(old: ContrastResult, new: ContrastResult) -> EffectChange:
    change, interval = difference(new.effect, old.effect), None
    a, b = old.account_level, new.account_level
    if change is not None and a and b and (se := hypot(a.se, b.se)):
        reach = se * float(scipy.special.stdtrit(se**4 / (a.se**4 / a.df + b.se**4 / b.df), 0.975))
        interval = (change - reach, change + reach)
    return EffectChange(old.name, old.effect, new.effect, old.verdict, new.verdict, change, interval)
