"""Finds a topic's terms, and its rivals', by their letters."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto

from tiktok_mobile.topics.text import fold, latin, words

# The evidence that mentions give, in the units of `Nearness`. Each further one adds less than the last.
TAG_WEIGHT, PROSE_WEIGHT, AUTHOR_WEIGHT, RIVAL_WEIGHT = 2.5, 1.75, 2.0, -0.75


class Kind(Enum):
    GIVEAWAY = auto()
    KEYWORD = auto()
    PHRASE = auto()
    NEUTRAL = auto()
    EXCLUDED = auto()


Meaning = Kind | str
"""What a term is to the topic, or the name of the rival that it speaks for."""


def spelling(term: str) -> str:
    """The same for "Air fryers" and "airfryer"."""
    return "".join(words(fold(term))).removesuffix("s")


def spellings(terms: Iterable[str]) -> set[str]:
    return set(filter(None, map(spelling, terms)))


class Lexicon:
    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        """`meanings` is keyed by spelling."""
        self._meanings = meanings
        self._beginnings = {term[:end] for term in meanings for end in range(1, len(term) + 1)}
        # Other scripts inflect their words or run them together, so there a term may lie inside a word.
        self._inner = [term for term in meanings if not latin(term)]

    def evidence(self, tags: Sequence[str], prose: str, author: str) -> float:
        """For the topic if positive. An exclusion gives minus infinity."""
        in_tags = Counter(meaning for tag in tags for meaning in set(self.find(tag)))
        in_prose, by_author = Counter(self.find(prose)), Counter(self.find(author))
        said = in_tags + in_prose
        if said[Kind.EXCLUDED]:
            return -math.inf
        rival = max((count for meaning, count in said.items() if isinstance(meaning, str)), default=0)
        # A keyword in a sentence is often a figure of speech, so there it is left to the models.
        return (
            TAG_WEIGHT * math.log1p(in_tags[Kind.GIVEAWAY] + in_tags[Kind.KEYWORD])
            + PROSE_WEIGHT * math.log1p(in_prose[Kind.GIVEAWAY])
            + AUTHOR_WEIGHT
            * math.log1p(sum(by_author[it] for it in (Kind.GIVEAWAY, Kind.KEYWORD, Kind.PHRASE)))
            + RIVAL_WEIGHT * math.log1p(rival)
        )

    def find(self, text: str) -> list[Meaning]:
        """What each distinct term in a folded text stands for."""
        found = list(self._whole_words(words(text)))
        if not text.isascii():
            found += [term for term in self._inner if term in text]
        return [self._meanings[term] for term in dict.fromkeys(found)]

    def _whole_words(self, text: Sequence[str]) -> Iterator[str]:
        """The longest term wins, so "mental health" is no mention of "health"."""
        start = 0
        while start < len(text):
            run, longest, after = "", "", start + 1
            for end in range(start, len(text)):
                run += text[end]
                if (term := run.removesuffix("s")) in self._meanings:
                    longest, after = term, end + 1
                if run not in self._beginnings:
                    break
            if longest:
                yield longest
            start = after
