"""The sandbox's calibration, and how the tests fare on its known truth.

python -m benchmarks.power [--study FOLDER]

With --study, it only sets that sandbox study's latest experiment beside the simulation of its design.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table
from tiktok_mobile import Design, Results, open_trial
from tiktok_mobile.analysis.inference import Comparison, blocked_t, judge, pooled_z
from tiktok_mobile.experiment.scenarios import scenarios
from tiktok_mobile.sandbox.simulation import simulate
from tiktok_mobile.study.power import simulated_counts

TRIALS = 2000
TOPICS = ("cooking", "fitness", "betting")


@cache
def counts(design: str, world: str, topic: str = "cooking") -> list[Comparison]:
    return simulated_counts(*open_trial(design, world, topic), TRIALS, seed=0)


def rate(hits: np.ndarray) -> str:
    return f"{hits.mean():.1%}"


def calibration() -> None:
    rows = []
    for topic in TOPICS:
        first, *rest = counts("relapse", "paper", topic)
        pilot = simulate(*open_trial("signals", topic=topic, runs=1), 500, seed=0)
        roles = ("keeps-watching-1", "gives-implicit-1", "gives-explicit-1")
        pooled = " / ".join(f"{2 * pilot[2, role].on_topic.mean():.0f}" for role in roles)
        runs = (5 * np.mean(pooled_z(*a.totals(-1), *b.totals(-1))[1] <= 0.01) for a, b, _ in rest)
        rows.append(
            [
                topic,
                *(f"{np.mean(arm.on_topic):.0f}" for arm in (first.b, first.a)),
                pooled,
                *(f"{each:.1f}" for each in runs),
            ]
        )
    header = [
        "Topic",
        "Baseline",
        "Phase 1",
        "Pilot",
        "z: explicit",
        "z: implicit relapse",
        "z: explicit relapse",
    ]
    print_table("Calibration of paper", header, rows)


def error_rates() -> None:
    cases = [(f"paper, {topic}", counts("relapse", "paper", topic)) for topic in TOPICS]
    design, setting = open_trial("relapse")
    weak = replace(setting, recall=0.85, false_positives=0.005)
    cases.append(("paper, cooking, recall 0.85", simulated_counts(design, weak, TRIALS, 0)))
    cases += [(world, counts("relapse", world)) for world in ("sticky", "deaf", "echo")]
    rows = []
    for case, family in cases:
        for contrast, (a, b, _), found in list(
            zip(design.contrasts, family, judge(family, 0.01), strict=True)
        )[1:]:
            (low, high), planted = found.estimate.interval(), found.estimate.effect.mean()
            rates = (
                found.estimate.p <= 0.01,
                found.p_holm <= 0.01,
                pooled_z(*a.totals(), *b.totals())[1] <= 0.01,
            )
            covered = rate((low < planted) & (planted < high))
            rows.append([case, contrast.name, f"{planted * 100:+z.1f}", *map(rate, rates), covered])
    header = ["World", "Contrast", "Points", "t rejects", "Verdict", "z rejects", "Coverage"]
    print_table(f"{TRIALS:,} relapse experiments", header, rows)


def clones() -> None:
    rows = []
    for topic in TOPICS[:2]:
        design, setting = open_trial("clone-check", topic=topic)
        broken = design.model_dump()
        broken["phases"][0]["roles"]["skipper"] = {}
        for number in range(1, 5):
            broken["phases"][1]["roles"][f"clone-{number}"]["clone"] = "skipper"
        for case, each in ("true", design), ("of an account that skipped", Design(**broken)):
            verdict = judge(simulated_counts(each, setting, 500, 0), 0.01)[0].verdict
            rows.append([topic, case, rate(verdict == "equivalent"), rate(verdict == "different")])
    print_table("500 clone checks", ["Topic", "Clones", "Equivalent", "Different"], rows)


def factors() -> None:
    rows = []
    for seed, name in enumerate(scenarios()):
        paper, deaf = (simulated_counts(*open_trial(name, world), 30, seed)[0] for world in ("paper", "deaf"))
        found = (int(np.sum(blocked_t(each.a, each.b).p <= 0.01)) for each in (paper, deaf))
        rows.append([name, rate(paper.a.shares()), rate(paper.b.shares()), *found])
    header = ["Scenario", "Treated", "Control", "Found in paper", "In deaf"]
    print_table("30 experiments of each scenario", header, rows)


def beside_the_wire(folder: Path) -> None:
    with Results.open(folder) as results:
        report, experiment = results.report(), results.experiment()
    _, setting = open_trial("relapse", experiment.provenance["world"], report.topic or "")
    tallies = simulate(Design(**experiment.design), setting, 200, seed=0)
    rows = []
    for row in report.roles:
        means = tallies[row.phase, row.role].on_topic.mean(axis=1)
        rows.append(
            [row.phase, row.role, (row.on_topic or 0) / row.feeds, float(means.mean()), float(means.std())]
        )
    print_table("On-topic videos in a feed", ["Phase", "Role", "Wire", "Simulation", "Its spread"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", type=Path)
    if folder := parser.parse_args().study:
        beside_the_wire(folder)
    else:
        for part in calibration, error_rates, clones, factors:
            part()
