"""Places a topic among the common subjects: which phrases speak for it, and which for something else."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiktok_mobile.topics.text import fold, words
from tiktok_mobile.topics.topic import Topic

Subjects = Mapping[str, Sequence[str]]
"""Phrases by their subject's comma-separated names."""

# A video on any subject can be funny or sad, so naming these counts against no topic.
MANNERS = (
    "comedy",
    "feelings",
    "chatter",
    "places",
    "daily life",
    "motivation",
    "holidays",
    "friends",
    "asmr",
)
# The likeness at which the nearest subject is no longer a rival, and at which it is the topic itself.
TOO_NEAR, SAME, SAME_AS_PARENT = 0.4, 0.7, 0.8


@cache
def common_subjects() -> Subjects:
    table = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text(encoding="utf-8"))
    return {names: [phrase.strip() for phrase in phrases.split(",")] for names, phrases in table.items()}


def stems(phrase: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") for word in words(fold(phrase)))


def _stems_of(phrases: Iterable[str]) -> set[tuple[str, ...]]:
    return set(filter(None, map(stems, phrases)))


class Mentions(NamedTuple):
    """Distinct phrases found in a text: the topic's, those of the best rival subject, and exclusions."""

    own: int
    rival: int
    excluded: int


class Contrast:
    """`own` and `rivals` are groups of phrases, each on one subject. The keywords are the first."""

    def __init__(self, topic: Topic, subjects: Subjects, likeness: Mapping[str, float]) -> None:
        """`likeness` says how near each subject's meaning is to the keywords', from -1 to 1."""
        keywords, exclusions = _stems_of(topic.keywords), _stems_of(topic.exclusions)
        # A subject that lists the topic is its parent, as gaming is Minecraft's.
        titles = _stems_of((topic.name, topic.keywords[0]))
        parents = {names for names, phrases in subjects.items() if _stems_of(phrases) & titles}
        allowed = {names: it for names in subjects if not (it := _stems_of(names.split(","))) & exclusions}
        self.adopted = [names for names, it in allowed.items() if it & (titles | keywords)]
        others = dict(subjects)
        # The keywords may describe a subject without naming it.
        twin = max(allowed, key=lambda names: likeness.get(names, 0), default="")
        if not self.adopted and likeness.get(twin, 0) > (SAME_AS_PARENT if twin in parents else SAME):
            self.adopted = [twin]
        elif twin not in (*parents, *self.adopted) and likeness.get(twin, 0) > TOO_NEAR:
            del others[twin]

        self.own = [list(map(fold, group)) for group in (topic.keywords, topic.examples) if group]
        self.own += [
            [it for it in others.pop(names) if stems(it) not in exclusions] for names in self.adopted
        ]
        own = _stems_of(phrase for group in self.own for phrase in group)
        self.rivals = [[phrase for phrase in group if stems(phrase) not in own] for group in others.values()]
        self.rivals += [[fold(phrase)] for phrase in topic.exclusions]

        self._sides: dict[tuple[str, ...], str] = {}
        for names, phrases in others.items():
            neutral = names.startswith(MANNERS) or names in parents
            self._sides |= dict.fromkeys(_stems_of(phrases), "" if neutral else names)
        self._sides |= dict.fromkeys(own, "own") | dict.fromkeys(exclusions, "excluded")
        self._longest = Counter[str]()
        for phrase in self._sides:
            self._longest[phrase[0]] = max(self._longest[phrase[0]], len(phrase))

    def mentions(self, text: str) -> Mentions:
        """The longest phrase wins, so "mental health" is no mention of "health"."""
        stemmed, found, at = stems(text), set(), 0
        while at < len(stemmed):
            candidates = (stemmed[at : at + length] for length in range(self._longest[stemmed[at]], 0, -1))
            phrase = next((candidate for candidate in candidates if candidate in self._sides), ())
            found.add(phrase)
            at += len(phrase) or 1
        counts = Counter(side for phrase in found if (side := self._sides.get(phrase)))
        own, excluded = counts.pop("own", 0), counts.pop("excluded", 0)
        return Mentions(own, max(counts.values(), default=0), excluded)
