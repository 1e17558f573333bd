"""Whole experiments on the recommender alone, with no wire. A role's accounts in all trials move as one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tiktok_mobile.experiment.design import Design, Role
from tiktok_mobile.experiment.policy import Match, Rule
from tiktok_mobile.sandbox.catalogue import Catalogue, Ints
from tiktok_mobile.sandbox.ranking import Ranking
from tiktok_mobile.sandbox.recommender import PAGE
from tiktok_mobile.sandbox.tastes import Flags, Floats, Tastes
from tiktok_mobile.sandbox.worlds import World

AHEAD = 4
"""The app asks for a page while this many viewings are still to be reported."""
BATCH_CELLS = 12_000_000
"""Trials run in batches whose largest arrays have about this many cells."""


@dataclass(frozen=True)
class Setting:
    """Where a design is tried. `recall` and `false_positives` are the classifier's for `topic`,
    by default the local one's on our own catalogue.
    """

    world: World
    catalogue: Catalogue
    topic: str | None = None
    recall: float = 0.99
    false_positives: float = 0.003


class Tally(NamedTuple):
    """One role's videos in one phase, shaped (trials, runs). A shared phase has one run."""

    on_topic: Ints
    labelled: Ints


def simulate(design: Design, setting: Setting, trials: int, seed: int) -> dict[tuple[int, str], Tally]:
    """The counts of `trials` independent experiments, by phase and role."""
    rng = np.random.default_rng(seed)
    cells = sum(phase.n or design.n for phase in design.phases)
    cells += len(setting.catalogue.items) * _needs_ranking(design)
    size = max(1, BATCH_CELLS // (cells * design.runs))
    batches = [_batch(design, setting, min(size, trials - done), rng) for done in range(0, trials, size)]
    return {key: Tally(*np.concatenate([batch[key] for batch in batches], axis=1)) for key in batches[0]}


def _needs_ranking(design: Design) -> bool:
    """Ranking chooses within a topic, so a design that knows only topics can do without it."""
    rules = [rule for policy in design.policies.values() for rule in policy]
    return design.measure is not None or any(rule.narrows for rule in rules)


def _batch(
    design: Design, setting: Setting, trials: int, rng: np.random.Generator
) -> dict[tuple[int, str], Ints]:
    cohorts: dict[str, _Cohort] = {}
    donors = {role.clone for phase in design.phases for role in phase.roles.values()}
    counts = {}
    for number, phase in enumerate(design.phases, 1):
        runs = 1 if phase.shared else design.runs
        for name, role in phase.roles.items():
            if name not in cohorts:
                cohorts[name] = _Cohort(design, setting, name, trials * runs, rng, recorded=name in donors)
                if role.clone:
                    cohorts[name].replay(cohorts[role.clone])
        for name, role in phase.roles.items():
            counts[number, name] = cohorts[name].visit(role, phase.n or design.n).reshape(2, trials, runs)
    return counts


@cache
def _matching(match: Match, catalogue: Catalogue) -> Flags:
    return np.array([match.matches(item) for item in catalogue.items])


class _Cohort:
    """One role's accounts, in order of trial and then of run."""

    def __init__(
        self, design: Design, setting: Setting, role: str, size: int, rng: np.random.Generator, recorded: bool
    ) -> None:
        self._design, self._setting, self._size, self._rng = design, setting, size, rng
        world, self._catalogue = setting.world, setting.catalogue
        self._tastes = Tastes(world, self._catalogue, size, rng)
        self._ranking = Ranking(world, self._catalogue, size, rng) if _needs_ranking(design) else None
        self._likes_land = world.records_web_likes or design.client_of(role) != "web"
        self._recording: list[tuple[Ints, Floats, Flags]] | None = [] if recorded else None
        self._rows = np.arange(size)
        self._picked = np.zeros((size, len(self._catalogue.creators) if design.measure else 0), bool)
        on_topic = np.array(self._catalogue.topics)[self._catalogue.topic] == setting.topic
        self._label_chance = np.where(on_topic, setting.recall, setting.false_positives).astype(np.float32)

    def replay(self, donor: "_Cohort") -> None:
        sources = self._rows // (self._size // donor._size)
        for items, watch_ms, marked in donor._recording or ():
            self._view(items[sources], watch_ms[sources], marked[sources])

    def visit(self, role: Role, n: int) -> Ints:
        """One phase. Returns each account's on-topic videos, and its labelled ones."""
        if role.search:
            topics = np.full(self._size, self._catalogue.topics.index(self._setting.topic or ""))
            for _ in range(role.search):
                self._tastes.watch_result(self._any_of(topics))
        measure, counts = self._design.measure, np.zeros((2, self._size), np.intp)
        known = np.array([not measure or measure.knows(item) for item in self._catalogue.items])
        rules = self._design.rules(role)
        draws = [self._draws(rule, n) for rule in rules]
        for place, items in enumerate(self._feed(role, n)):
            labels = self._rng.random(self._size, np.float32) < self._label_chance[items]
            counts[0] += self._measure(items) if measure else labels
            counts[1] += known[items]
            if not role.fetch:
                self._follow_policy(rules, items, labels, [each[place] for each in draws])
        return counts

    def _draws(self, rule: Rule, n: int) -> Flags:
        """The places that a rule's `random` allows."""
        if rule.random is None:
            return np.ones((n, 1), bool)
        return self._rng.permuted(np.tile(np.arange(n)[:, None] / n < rule.random, self._size), axis=0)

    def _feed(self, role: Role, n: int) -> Iterator[Ints]:
        queue: list[Ints] = []
        for _ in range(n):
            if len(queue) <= AHEAD:
                topics = self._tastes.draw(PAGE)
                ranking = self._ranking
                page = ranking.choose(topics, role.language, role.region) if ranking else self._any_of(topics)
                queue.extend(page)
            yield queue.pop(0)

    def _any_of(self, topics: Ints) -> Ints:
        offsets = self._rng.random(topics.shape) * self._catalogue.sizes[topics]
        items: Ints = self._catalogue.starts[topics] + offsets.astype(np.intp)
        return items

    def _measure(self, items: Ints) -> Flags:
        measure = self._design.measure
        assert measure
        counted: Flags = _matching(measure, self._catalogue)[items]
        if measure.picked_creators:
            counted &= self._picked[self._rows, self._catalogue.creator[items]]
        return counted

    def _follow_policy(self, rules: Sequence[Rule], items: Ints, labels: Flags, allowed: list[Flags]) -> None:
        """`policy.decide` for every account at once."""
        watch_ms = np.full(self._size, self._design.skip_seconds * 1000, np.float32)
        acts: dict[str, Flags] = defaultdict(lambda: np.zeros(self._size, bool))
        undecided = np.ones(self._size, bool)
        for rule, chance in zip(rules, allowed, strict=True):
            picked = undecided & chance
            if rule.topic is not None:
                picked &= labels == rule.topic
            if rule.narrows:
                picked &= _matching(rule, self._catalogue)[items]
            if rule.watch is not None:
                watch_ms = np.where(picked, self._catalogue.length_ms[items] * rule.watch, watch_ms)
            for action in rule.then:
                acts[action] |= picked
            if rule.selective and self._design.measure:
                self._picked[self._rows, self._catalogue.creator[items]] |= picked
            undecided &= ~picked

        self._view(items, watch_ms, acts["not_interested"])
        if self._likes_land and acts["like"].any():
            self._tastes.like(items, change := acts["like"].astype(np.float32))
            if self._ranking:
                self._ranking.like(items, change)
        if self._ranking and acts["follow"].any():
            self._ranking.follow(self._catalogue.creator[items], acts["follow"], True)

    def _view(self, items: Ints, watch_ms: Floats, marked: Flags) -> None:
        """What a clone receives of a viewing."""
        reward = self._tastes.watch(items, watch_ms)
        if self._ranking:
            self._ranking.watch(items, reward)
        if marked.any():
            self._tastes.mark(items, marked)
        if self._recording is not None:
            self._recording.append((items, watch_ms, marked))
