"""Hashtag vectors from a skip-gram model with negative sampling, in which a post's tags are one another's context."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tiktok_mobile.analysis.metrics.tags import Tags

Vectors = NDArray[np.float32]
Indices = NDArray[np.intp]

DIMENSIONS = 32
NEGATIVES = 5
DRAWS_PER_USE = 12
GROUP, SHARED_NEGATIVES = 128, 16
"""A group of pairs shares its negative samples. The product is small enough that BLAS starts no threads."""
MAX_GROUPS = 16
MIN_STEPS, MAX_STEPS = 40, 1000
RATE = 0.5


class TagSpace:
    """Seeded, and trained on the distinct posts in sorted order: the same posts give the same vectors."""

    def __init__(self, posts: Iterable[Tags]) -> None:
        distinct = sorted(sorted(tags) for tags in set(posts))
        self._index: dict[str, int] = {}
        for tags in distinct:
            for tag in tags:
                self._index.setdefault(tag, len(self._index))
        random = np.random.default_rng(0)
        self._vectors = (random.random((len(self._index), DIMENSIONS), np.float32) - 0.5) / DIMENSIONS**0.5
        if company := [tags for tags in distinct if len(tags) > 1]:
            self._train(*self._flatten(company), random)

    def vectors(self, posts: Sequence[Tags]) -> Vectors:
        """Each post's mean tag vector at unit length, or zeros if it has no tags."""
        tags, sizes = self._flatten([sorted(tags) for tags in posts])
        result = np.zeros((len(posts), DIMENSIONS), np.float32)
        if len(tags):
            sums = np.add.reduceat(self._vectors[tags], (sizes.cumsum() - sizes)[sizes > 0])
            result[sizes > 0] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return result

    def _flatten(self, posts: Sequence[Sequence[str]]) -> tuple[Indices, Indices]:
        tags = np.array([self._index[tag] for post in posts for tag in post], np.intp)
        return tags, np.array([len(post) for post in posts], np.intp)

    def _train(self, tags: Indices, sizes: Indices, random: np.random.Generator) -> None:
        first, size = np.repeat(sizes.cumsum() - sizes, sizes), np.repeat(sizes, sizes)
        centres, contexts = _Adagrad(self._vectors), _Adagrad(np.zeros_like(self._vectors))
        draws = len(tags) * DRAWS_PER_USE // GROUP
        groups = min(draws // MIN_STEPS + 1, MAX_GROUPS)
        steps = min(max(draws // groups, MIN_STEPS), MAX_STEPS)
        weights = np.bincount(tags, minlength=len(self._index)) ** 0.75
        for negative in random.choice(
            len(weights), (steps, groups, SHARED_NEGATIVES), p=weights / weights.sum()
        ):
            use = random.integers(len(tags), size=(groups, GROUP))
            other = first[use] + (use - first[use] + random.integers(1, size[use])) % size[use]
            centre, context = tags[use], tags[other]
            own, near, far = centres.rows[centre], contexts.rows[context], contexts.rows[negative]
            pull = _sigmoid(-np.einsum("gij,gij->gi", own, near))[..., None]
            push = _sigmoid(own @ far.mT) * (NEGATIVES / SHARED_NEGATIVES)
            centres.step(centre, pull * near - push @ far)
            contexts.step(np.hstack([context, negative]), np.hstack([pull * own, -push.mT @ own]))


class _Adagrad:
    def __init__(self, rows: Vectors) -> None:
        self.rows = rows
        self._squares = np.full(len(rows), 1e-3, np.float32)

    def step(self, rows: Indices, gradients: Vectors) -> None:
        touched, place = np.unique(rows.ravel(), return_inverse=True)
        cells = (place[:, None] * DIMENSIONS + np.arange(DIMENSIONS)).ravel()
        total = np.bincount(cells, gradients.ravel()).reshape(-1, DIMENSIONS).astype(np.float32)
        self._squares[touched] += np.einsum("ij,ij->i", total, total)
        self.rows[touched] += total * (RATE / np.sqrt(self._squares[touched]))[:, None]


def _sigmoid(x: Vectors) -> Vectors:
    return np.asarray((np.tanh(x / 2) + 1) / 2, np.float32)


def mean_cosine(a: Vectors, b: Vectors | None = None) -> float | None:
    """The mean over pairs of tagged posts, between `a` and `b` or within `a`, without visiting any pair."""
    total, count = a.sum(0, np.float64), int(a.any(1).sum())
    if b is None:
        return float(total @ total - count) / (count * (count - 1)) if count > 1 else None
    pairs = count * int(b.any(1).sum())
    return float(total @ b.sum(0, np.float64)) / pairs if pairs else None
