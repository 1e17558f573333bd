"""Plans a design's size, on the sandbox's recommender or from a pilot study."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tiktok_mobile.analysis.inference import Arm, Comparison
from tiktok_mobile.analysis.plan import Plan, read_plan
from tiktok_mobile.analysis.power import PowerReport, assess, dispersion, imitate
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.experiment.design import Design, load_design
from tiktok_mobile.experiment.scenarios import scenario_design, scenarios
from tiktok_mobile.files import validate
from tiktok_mobile.report.contrasts import count_arms
from tiktok_mobile.report.evidence import load_evidence
from tiktok_mobile.sandbox.catalogue import load_catalogue
from tiktok_mobile.sandbox.simulation import Setting, simulate
from tiktok_mobile.sandbox.worlds import load_world
from tiktok_mobile.store import Store
from tiktok_mobile.study.scenarios import sandbox_list

TRIALS = 1000
TARGET = 0.8
MAX_VIEWINGS = 2 * 10**9
MAX_FEEDS = 2 * 10**7


def open_trial(
    design: str,
    world: str = "paper",
    topic: str = "cooking",
    catalogue: Path | None = None,
    **sizes: int | None,
) -> tuple[Design, Setting]:
    """A design or scenario, and the sandbox to try it in. `sizes` are `runs` and `n`."""
    setting = Setting(load_world(world), load_catalogue(catalogue), topic.strip().casefold())
    if design.casefold() not in map(str.casefold, scenarios()):
        return load_design(design, **sizes), setting
    scenario = scenario_design(design, listed=sandbox_list(design, catalogue))
    given = {key: size for key, size in sizes.items() if size is not None}
    return validate(Design, scenario.model_dump() | given, "the options"), setting


def simulated_counts(design: Design, setting: Setting, trials: int, seed: int) -> list[Comparison]:
    """Each contrast's counts in `trials` whole experiments."""
    if not design.contrasts:
        raise InputError(f"The design {design.name} tests nothing. Add a [[contrasts]] table to it.")
    if design.needs_topic and setting.topic not in setting.catalogue.topics:
        known = ", ".join(setting.catalogue.topics)
        raise InputError(f"The catalogue has no topic {setting.topic!r}. Choose one of: {known}.")
    if design.measure and not any(map(design.measure.knows, setting.catalogue.items)):
        raise InputError("The catalogue states no language or region to count. Add those columns to it.")
    sizes = [phase.n or design.n for _, _, phase in design.steps() for _ in phase.roles]
    _check_size(trials, min(MAX_VIEWINGS // sum(sizes), MAX_FEEDS // len(sizes)))
    tallies = simulate(design, setting, trials, seed)

    def arm(roles: tuple[str, ...], phases: tuple[int, ...]) -> Arm:
        return Arm(*np.stack([np.sum([tallies[phase, role] for phase in phases], 0) for role in roles], -1))

    return [
        each.comparison(*(arm(roles, (each.phase, *each.pooled)) for roles in (each.a, each.b)))
        for each in _plan(design).contrasts
    ]


def simulated_power(
    design: Design, setting: Setting, *, trials: int = TRIALS, target: float = TARGET, seed: int = 0
) -> PowerReport:
    family = simulated_counts(design, setting, trials, seed)
    topic = design.measure.name if design.measure else setting.topic
    about = {"simulated": True, "design": design.name, "topic": topic, "world": setting.world.name}
    return _report(_plan(design), family, trials, target, np.random.default_rng([seed, 1]), **about)


def pilot_power(
    folder: Path,
    *,
    runs: int | None = None,
    effect: float | None = None,
    trials: int = TRIALS,
    target: float = TARGET,
    seed: int = 0,
) -> PowerReport:
    """From the latest experiment of a study. Contrasts whose accounts have no replicates are left out."""
    with Store(folder) as store:
        evidence = load_evidence(store, None)
    plan, experiment = evidence.plan, evidence.experiment
    seen = {question: count_arms(evidence, question)[1] for question in plan.contrasts}
    spreads = {question: spread for question in seen if (spread := dispersion(seen[question])) is not None}
    if not spreads:
        raise StudyError(
            f"The latest experiment in {folder} can't show how accounts vary: no contrast has two finished "
            "accounts in one arm that saw the topic. Run a pilot with --runs 2 or more."
        )
    plan = msgspec.structs.replace(plan, runs=runs or plan.runs, contrasts=tuple(spreads))
    _check_size(trials, MAX_FEEDS // (plan.runs * sum(len(each.a + each.b) for each in spreads)))
    rng = np.random.default_rng(seed)
    family = [imitate(each, seen[each], (trials, plan.runs_of(each.phase)), effect, rng) for each in spreads]
    about = {"simulated": experiment.simulated, "design": experiment.name, "topic": evidence.topic}
    by_name = {question.name: spread for question, spread in spreads.items()}
    return _report(plan, family, trials, target, rng, **about, world=None, dispersion=by_name)


def _plan(design: Design) -> Plan:
    return read_plan(design.model_dump(mode="json"))


def _check_size(trials: int, most: int) -> None:
    if not 1 <= trials <= most:
        raise InputError(
            f"This design allows 1 to {most:,} trials. Change --trials, or make the design smaller."
        )


def _report(
    plan: Plan, family: list[Comparison], trials: int, target: float, rng: np.random.Generator, **about: Any
) -> PowerReport:
    contrasts = assess(plan, family, target, rng)
    first = next((each for each in contrasts if each.power is not None), contrasts[0])
    return PowerReport(
        runs=plan.runs,
        trials=trials,
        alpha=plan.alpha,
        target=target,
        contrast=first.name,
        rejection_rate=first.rejection_rate,
        contrasts=contrasts,
        **about,
    )
