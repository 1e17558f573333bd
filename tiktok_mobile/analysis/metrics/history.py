"""An account's feed over all its visits, and which accounts are compared with which."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, pairwise
from typing import Self

from tiktok_mobile.analysis.metrics.tags import FACETS, Facet, Tags, clean_tags, values
from tiktok_mobile.records import Experiment, Impression, Item, Video

MAX_NOISE_PAIRS = 15


def control_kind(role: str) -> str | None:
    """What a control's role shares with its twins', such as `baseline` for `baseline-2`. None for other roles."""
    found = re.fullmatch(r"(control).*|(.*baseline)(?:-\d+)?", role)
    return (found[1] or found[2]) if found else None


@dataclass(eq=False)
class History:
    account: str
    visits: dict[int, list[Impression]] = field(default_factory=dict)
    role: str = ""
    run: int = 1

    @classmethod
    def of(cls, items: Iterable[Item | Video], account: str = "") -> Self:
        """One visit, from items or video records in order."""
        return cls(account, {1: [Impression(i if isinstance(i, Item) else Item(i), 0) for i in items]})

    @property
    def is_control(self) -> bool:
        return control_kind(self.role) is not None

    @cached_property
    def items(self) -> list[Item]:
        """In order, without gaps and live cards."""
        return [item for item, _ in self._entries(self.visits)]

    @cached_property
    def acted(self) -> list[bool]:
        """For each item, whether the account singled it out: by a watch, like, follow or Not interested."""
        return [
            shown.targeted or any(action.done for action in shown.actions)
            for _, shown in self._entries(self.visits)
        ]

    @cached_property
    def tags(self) -> list[Tags]:
        return [clean_tags(item.video.hashtags) for item in self.items]

    @cached_property
    def visit_sets(self) -> dict[int, dict[Facet, set[str]]]:
        videos = {visit: [item.video for item, _ in self._entries([visit])] for visit in self.visits}
        return {
            visit: {facet: {value for video in own for value in values(video, facet)} for facet in FACETS}
            for visit, own in videos.items()
        }

    @cached_property
    def sets(self) -> dict[Facet, set[str]]:
        return {facet: set().union(*(own[facet] for own in self.visit_sets.values())) for facet in FACETS}

    def _entries(self, visits: Iterable[int]) -> list[tuple[Item, Impression]]:
        return [
            (shown.item, shown)
            for visit in sorted(visits)
            for shown in self.visits[visit]
            if shown.item and shown.item.kind != "live"
        ]


Pair = tuple[History, History]


def histories(experiment: Experiment) -> list[History]:
    """One for each account that was shown anything. A phase is a visit."""
    found: dict[str, History] = {}
    for feed in experiment.feeds:
        if feed.shown:
            history = found.setdefault(feed.account, History(feed.account, {}, feed.role, feed.run))
            history.visits.setdefault(feed.phase, []).extend(feed.shown)
    return list(found.values())


def control_of(treated: History, accounts: Sequence[History]) -> History | None:
    """The control of its run with which it shares the most visits."""
    controls = [each for each in accounts if each.is_control and each.run == treated.run]
    best = max(controls, key=lambda each: len(each.visits.keys() & treated.visits.keys()), default=None)
    return best if best and best.visits.keys() & treated.visits.keys() else None


def noise_pairs(accounts: Sequence[History]) -> list[Pair]:
    """Pairs of like controls: within a run if there are any, since those share its hours, or else across runs."""
    twins, repeats = defaultdict(list), defaultdict(list)
    for each in accounts:
        if kind := control_kind(each.role):
            twins[kind, each.run].append(each)
            repeats[kind].append(each)
    together = [pair for group in twins.values() for pair in combinations(group, 2)]
    return (together or [pair for group in repeats.values() for pair in pairwise(group)])[:MAX_NOISE_PAIRS]


def persona_of(experiment: Experiment) -> tuple[str, ...]:
    """The hashtags that the design's policies pick."""
    rules = (rule for rules in experiment.design.get("policies", {}).values() for rule in rules)
    return tuple(dict.fromkeys(tag for rule in rules for tag in rule.get("hashtags") or ()))
