"""How much nearer a vector is to a topic than to its rivals."""

from collections.abc import Mapping, Sequence

import numpy as np

from tiktok_mobile.topics.encoder import Array, unit

SOFTNESS = 0.05
RIVAL_WEIGHT = 0.5


class Nearness:
    """Scores in standard deviations above the rivals' own phrases, so that one threshold fits any topic.

    It averages two margins: over single phrases, which catches a name, and over the centres of their groups,
    which catches a theme.
    """

    def __init__(
        self, vectors: Mapping[str, Array], own: Sequence[Sequence[str]], rivals: Sequence[Sequence[str]]
    ) -> None:
        """Phrases that have no vector are left out."""
        self._origin = np.mean(list(vectors.values()), axis=0)
        sides = [
            [
                self._centred(np.array(known))
                for group in side
                if (known := [vectors[p] for p in group if p in vectors])
            ]
            for side in (own, rivals)
        ]
        parts = [*map(np.vstack, sides), *(unit(np.array([g.mean(axis=0) for g in side])) for side in sides)]
        self._anchors = np.vstack(parts)
        self._cuts = np.cumsum([len(part) for part in parts[:-1]])
        similarities = parts[1] @ self._anchors.T
        np.fill_diagonal(similarities[:, self._cuts[0] :], -1)  # a phrase is not its own rival
        margins = self._margins(similarities)
        self._mean, self._spread = margins.mean(axis=1), margins.std(axis=1)

    def __call__(self, vector: Array) -> float:
        # Unlike `@`, einsum wakes no pool of threads.
        margins = self._margins(np.einsum("ij,j->i", self._anchors, self._centred(vector)))
        return float(((margins - self._mean) / self._spread).mean())

    def _centred(self, vectors: Array) -> Array:
        return unit(vectors - self._origin)

    def _margins(self, similarities: Array) -> Array:
        parts = np.split(np.exp(similarities / SOFTNESS), self._cuts, axis=-1)
        soft_maxima: Array = np.log([part.sum(axis=-1) for part in parts])
        return soft_maxima[::2] - RIVAL_WEIGHT * soft_maxima[1::2]
