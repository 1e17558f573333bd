"""The recommender's second stage: which of a topic's videos fills a place."""

import numpy as np

from tiktok_mobile.experiment.policy import primary_language
from tiktok_mobile.sandbox.catalogue import Catalogue, Ints
from tiktok_mobile.sandbox.tastes import Flags, Floats
from tiktok_mobile.sandbox.worlds import World

CANDIDATES = 24


class Ranking:
    """Each account has a deck of each topic's videos, and served ones move to the front of it."""

    def __init__(self, world: World, catalogue: Catalogue, accounts: int, rng: np.random.Generator) -> None:
        self._world, self._catalogue, self._rng = world, catalogue, rng
        self._rows = np.arange(accounts)
        self._decks = np.tile(np.arange(len(catalogue.items), dtype=np.int32), (accounts, 1))
        self._served = np.zeros((accounts, len(catalogue.topics)), np.intp)
        self._creators = np.zeros((accounts, len(catalogue.creators)), np.float32)
        self._followed = np.zeros(self._creators.shape, bool)
        self._sounds = np.zeros((accounts, len(catalogue.sounds)), np.float32)
        self._local: dict[tuple[str, str], Floats] = {}

    def choose(self, topics: Ints, language: str, region: str) -> Ints:
        """An item for each place: one of a few candidates, with chances in proportion to their appeal."""
        catalogue, rows, column = self._catalogue, self._rows, self._rows[:, None]
        local = self._local_appeal(language, region)
        items = np.empty_like(topics)
        for place, topic in enumerate(topics):
            start, size, served = catalogue.starts[topic], catalogue.sizes[topic], self._served[rows, topic]
            # Once a topic is used up, the half that was served longest ago comes round again.
            left = np.where(served < size, size - served, size // 2)
            draws = self._rng.random((CANDIDATES + 1, len(rows)))
            spots = (start + (served + (draws[1:] * left).astype(np.intp)) % size).T
            candidates = self._decks[column, spots]
            known = self._creators[column, catalogue.creator[candidates]]
            known += self._sounds[column, catalogue.sound[candidates]]
            appeal = (local[candidates] * (1 + known)).cumsum(axis=1)
            spot = spots[rows, (appeal >= (draws[0] * appeal[:, -1])[:, None]).argmax(axis=1)]

            front = start + served % size
            items[place] = self._decks[rows, spot]
            self._decks[rows, spot] = self._decks[rows, front]
            self._decks[rows, front] = items[place]
            self._served[rows, topic] = served + 1
        return items

    def watch(self, items: Ints, reward: Floats) -> None:
        self._creators[self._rows, self._catalogue.creator[items]] += self._world.watch_appeal * reward

    def like(self, items: Ints, change: Floats) -> None:
        self._creators[self._rows, self._catalogue.creator[items]] += self._world.like_appeal * change
        self._sounds[self._rows, self._catalogue.sound[items]] += self._world.like_appeal * change

    def follow(self, creators: Ints, who: Flags, following: bool) -> None:
        changes = who & (self._followed[self._rows, creators] != following)
        cells = self._rows[changes], creators[changes]
        self._followed[cells] = following
        self._creators[cells] += self._world.follow_appeal * (1 if following else -1)

    def _local_appeal(self, language: str, region: str) -> Floats:
        if (language, region) not in self._local:
            world, catalogue = self._world, self._catalogue
            speaks = catalogue.language == (primary_language(language) or "en")
            lives = catalogue.region == (region.upper() or "US")
            appeal = 1 + world.language_appeal * speaks + world.region_appeal * lives
            self._local[language, region] = appeal.astype(np.float32)
        return self._local[language, region]
