"""What will be tested, fixed before any data exist."""

import hashlib
from typing import Any, Literal

import msgspec
import numpy as np

from tiktok_mobile.analysis.inference import Arm, Comparison, judge

ANALYSIS = {
    "outcome": "on-topic share of each finished feed's labelled videos",
    "test": "t-test on accounts blocked by run, two-sided; two one-sided tests for equivalence",
    "correction": "Holm, over the report's contrasts",
    "version": 1,
}
"""It is part of the hash, so it must change whenever a verdict could."""


class Question(msgspec.Struct, frozen=True):
    """A design's contrast."""

    name: str
    phase: int
    a: tuple[str, ...]
    b: tuple[str, ...]
    pooled: tuple[int, ...] = ()
    test: Literal["difference", "equivalence"] = "difference"
    margin: float = 0.1
    question: str = ""
    expect: Literal["higher", "lower"] | None = None
    labels: tuple[str, str] | None = None

    @property
    def phases(self) -> list[int]:
        return sorted({self.phase, *self.pooled})

    def comparison(self, a: Arm, b: Arm) -> Comparison:
        return Comparison(a, b, self.margin if self.test == "equivalence" else None)


class Stage(msgspec.Struct, frozen=True):
    """A design's phase."""

    roles: dict[str, dict[str, Any]] = {}
    shared: bool = False


class Plan(msgspec.Struct, frozen=True):
    """What analysis needs of a dumped design. An import has none of it."""

    title: str = ""
    runs: int = 1
    alpha: float = 0.01
    phases: tuple[Stage, ...] = ()
    contrasts: tuple[Question, ...] = ()

    def runs_of(self, phase: int) -> int:
        return 1 if self.phases[phase - 1].shared else self.runs


def read_plan(design: dict[str, Any]) -> Plan:
    return msgspec.convert(design, Plan)


def plan_hash(design: dict[str, Any], topic: dict[str, Any] | None, classifier: str | None) -> str:
    """SHA-256 of the design, the topic, the classifier and the analysis."""
    plan = {"design": design, "topic": topic, "classifier": classifier, "analysis": ANALYSIS}
    return hashlib.sha256(msgspec.json.encode(plan, order="sorted")).hexdigest()


def descriptive_contrasts(design: dict[str, Any]) -> list[str]:
    """Names of the contrasts that lack replicates, and so will get no verdict whatever the data."""
    plan = read_plan(design)
    family = [
        each.comparison(
            *(Arm(np.zeros((plan.runs_of(each.phase), len(side))), 1) for side in (each.a, each.b))
        )
        for each in plan.contrasts
    ]
    judged = zip(plan.contrasts, judge(family, plan.alpha), strict=True)
    return [each.name for each, judgement in judged if judgement.verdict == "descriptive"]
