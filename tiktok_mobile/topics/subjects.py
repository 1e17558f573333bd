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
    """`own` and `rivals` are groups of phrases, each on one subject."""

    def __init__(self, topic: Topic, subjects: Subjects) -> None:
        keywords, exclusions = _stems_of(topic.keywords), _stems_of(topic.exclusions)
        self.own = [[fold(phrase) for phrase in group] for group in (topic.keywords, topic.examples) if group]
        others = {}
        for names, phrases in subjects.items():
            known_as = _stems_of(names.split(","))
            if known_as & {stems(topic.name), *keywords} and not known_as & exclusions:
                self.own.append([phrase for phrase in phrases if stems(phrase) not in exclusions])
            else:
                others[names] = phrases
        own = _stems_of(phrase for group in self.own for phrase in group)
        self.rivals = [[phrase for phrase in group if stems(phrase) not in own] for group in others.values()]
        self.rivals += [[fold(phrase)] for phrase in topic.exclusions]

        self._sides: dict[tuple[str, ...], str] = {}
        for names, phrases in others.items():
            # A subject that lists a keyword is the topic's parent, as gaming is Minecraft's.
            neutral = names.startswith(MANNERS) or _stems_of(phrases) & keywords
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
