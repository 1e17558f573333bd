"""How much nearer a vector is to a topic than to its rivals."""

from collections.abc import Mapping, Sequence

import numpy as np

from tiktok_mobile.topics.encoder import Array, unit

Groups = Sequence[Sequence[str]]

SOFTNESS = 0.05
RIVAL_WEIGHT = 0.5


class Nearness:
    """Scores in standard deviations above the rivals' own phrases, so that one threshold fits any topic.

    It averages two margins: over single phrases, which catches a name, and over the centres of their groups,
    which catches a theme.
    """

    def __init__(self, vectors: Mapping[str, Array], own: Groups, rivals: Groups) -> None:
        """Phrases that have no vector are left out."""
        self._origin = np.mean(list(vectors.values()), axis=0)
        sides = [self._groups(vectors, own), self._groups(vectors, rivals)]
        centres = [unit(np.array([group.mean(axis=0) for group in side])) for side in sides]
        parts = [*map(np.vstack, sides), *centres]  # own phrases, rival phrases, own centres, rival centres
        self._anchors = np.vstack(parts)
        self._starts = np.cumsum([0, *map(len, parts[:-1])])
        similarities = parts[1] @ self._anchors.T
        np.fill_diagonal(similarities[:, self._starts[1] :], -1)  # a phrase is not its own rival
        margins = self._margins(similarities)
        self._mean, self._spread = margins.mean(axis=0), margins.std(axis=0)

    def __call__(self, vector: Array) -> float:
        # Unlike `@`, einsum wakes no pool of threads.
        margins = self._margins(np.einsum("ij,j->i", self._anchors, self._centred(vector)))
        return float(((margins - self._mean) / self._spread).sum()) / 2

    def _groups(self, vectors: Mapping[str, Array], groups: Groups) -> list[Array]:
        known = ([vectors[phrase] for phrase in group if phrase in vectors] for group in groups)
        return [self._centred(np.array(group)) for group in known if group]

    def _centred(self, vectors: Array) -> Array:
        return unit(vectors - self._origin)

    def _margins(self, similarities: Array) -> Array:
        soft_maxima: Array = np.log(np.add.reduceat(np.exp(similarities / SOFTNESS), self._starts, axis=-1))
        return soft_maxima[..., ::2] - RIVAL_WEIGHT * soft_maxima[..., 1::2]


def likeness(one: Sequence[Array], other: Sequence[Array], origin: Array) -> float:
    """The cosine between two groups' centres."""
    first, second = (unit(unit(np.array(group) - origin).mean(axis=0)) for group in (one, other))
    return float(first @ second)
