"""Measures over sets, and over every pair of a video from one feed and a video from another."""

import random
from collections import defaultdict
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from tiktok_mobile.analysis.metrics.series import ratio
from tiktok_mobile.analysis.metrics.tags import Tags

MAX_PAIRED = 5_000
"""A longer feed gives a seeded random sample of this many videos to the pairwise measures."""


def jaccard(a: AbstractSet[str], b: AbstractSet[str]) -> float | None:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if a and b else None


def dice_difference(a: AbstractSet[str], b: AbstractSet[str]) -> float | None:
    return 1 - 2 * len(a & b) / (len(a) + len(b)) if a and b else None


def feed_coverage(a: Sequence[Tags], b: AbstractSet[str]) -> float | None:
    """The share of A's tagged videos that have a tag found anywhere in B."""
    return ratio(sum(not tags.isdisjoint(b) for tags in a), sum(map(bool, a))) if b else None


def sample(posts: Sequence[Tags], most: int = MAX_PAIRED, seed: int = 0) -> Sequence[Tags]:
    return posts if len(posts) <= most else random.Random(seed).sample(posts, most)


def pairwise_jaccard(a: Sequence[Tags], b: Sequence[Tags]) -> float | None:
    """The mean over pairs of videos of their hashtags' Jaccard. A pair with an untagged video scores 0."""
    rows, columns = _places(a), _places(b)
    if not rows or not columns:
        return None
    shared = np.zeros((len(a), len(b)), np.uint16)
    for tag in rows.keys() & columns.keys():
        shared[np.array(rows[tag])[:, None], columns[tag]] += 1
    sizes_a, sizes_b = (np.array([len(tags) for tags in posts], int) for posts in (a, b))
    total = 0.0
    for start in range(0, len(a), 500):  # in blocks, since nearly every pair may share a tag
        row, column = np.nonzero(shared[start : start + 500])
        common = shared[row + start, column]
        total += float((common / (sizes_a[row + start] + sizes_b[column] - common)).sum())
    return total / shared.size


def _places(posts: Sequence[Tags]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, tags in enumerate(posts):
        for tag in tags:
            places[tag].append(place)
    return places


class Partners(NamedTuple):
    """Which videos of `b` match each of `a`. Without `b`, it is `a` itself."""

    a: Sequence[Tags]
    b: Sequence[Tags] | None
    bits: list[int]

    def share(self, part: slice = slice(None)) -> float | None:
        """The share of pairs that match, in the same stretch of both feeds."""
        a = self.a[part]
        b = a if self.b is None else self.b[part]
        if not any(a) or not any(b):
            return None
        stretch = ((1 << len(b)) - 1) << (part.start or 0)
        matches = sum((bits & stretch).bit_count() for bits in self.bits[part])
        if self.b is None:  # a tagged video matches itself
            return ratio(matches - sum(map(bool, a)), len(a) * (len(a) - 1))
        return matches / (len(a) * len(b))


class Matcher:
    """Finds the pairs of videos that have a tag in common. A set of videos is the bits of an integer."""

    def __init__(self, vocabulary: AbstractSet[str]) -> None:
        self._vocabulary = vocabulary
        self._starts = {tag[:end] for tag in vocabulary for end in range(1, len(tag) + 1)}
        self._parts: dict[str, list[str]] = {}

    def partners(self, a: Sequence[Tags], b: Sequence[Tags] | None, substring: bool) -> Partners:
        holders: dict[str, int] = defaultdict(int)
        for place, tags in enumerate(a if b is None else b):
            for tag in tags:
                holders[tag] |= 1 << place
        if substring:
            holders = self._related(frozenset().union(*a), holders)
        return Partners(a, b, [reduce(or_, map(holders.__getitem__, tags), 0) for tags in a])

    def _related(self, tags: Tags, holders: dict[str, int]) -> dict[str, int]:
        """For each of `tags`, the videos with a tag that holds it or lies within it."""
        related: dict[str, int] = defaultdict(int)
        for tag, videos in holders.items():
            for part in self._parts_of(tag):
                related[part] |= videos
        for tag in tags:
            for part in self._parts_of(tag):
                related[tag] |= holders.get(part, 0)
        return related

    def _parts_of(self, tag: str) -> list[str]:
        """The known tags within a tag, itself included."""
        if (parts := self._parts.get(tag)) is None:
            parts = self._parts[tag] = []
            for start in range(len(tag)):
                for end in range(start + 1, len(tag) + 1):
                    if (part := tag[start:end]) not in self._starts:
                        break
                    if part in self._vocabulary:
                        parts.append(part)
        return parts
