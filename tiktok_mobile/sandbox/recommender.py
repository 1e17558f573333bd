"""One account's recommender, as the platform uses it."""

import hashlib

import numpy as np

from tiktok_mobile.records import Item, Signal
from tiktok_mobile.sandbox.catalogue import Catalogue
from tiktok_mobile.sandbox.ranking import Ranking
from tiktok_mobile.sandbox.tastes import Tastes
from tiktok_mobile.sandbox.worlds import World

PAGE = 8
"""How many videos the app and the site ask for at a time."""


class Recommender:
    """The same seed and the same calls give the same pages."""

    def __init__(self, world: World, catalogue: Catalogue, seed: str) -> None:
        self._catalogue = catalogue
        self._seed = int.from_bytes(hashlib.sha256(seed.encode()).digest())
        rng = np.random.default_rng(self._seed)
        self._tastes = Tastes(world, catalogue, 1, rng)
        self._ranking = Ranking(world, catalogue, 1, rng)
        self._liked: set[int] = set()
        self._marked: set[int] = set()

    def shares(self) -> dict[str, float]:
        """What it has learned: the share of the next page that each topic is due."""
        return dict(zip(self._catalogue.topics, self._tastes.shares()[:, 0].tolist(), strict=True))

    def learn(self, signal: Signal) -> None:
        """Signals about videos and creators that the catalogue lacks, such as ads, are ignored."""
        if signal.kind in ("follow", "unfollow"):
            creator = self._catalogue.creators.get(signal.author_id)
            if creator is not None:
                self._ranking.follow(np.array([creator]), np.array([True]), signal.kind == "follow")
        elif (position := self._catalogue.positions.get(signal.video_id)) is not None:
            self._learn_video(signal, position)

    def page(self, count: int, language: str = "", region: str = "") -> list[Item]:
        """The next organic items. Serving teaches it nothing."""
        positions = self._ranking.choose(self._tastes.draw(count), language, region)
        return [self._catalogue.items[position] for position in positions[:, 0]]

    def search(self, query: str, offset: int, count: int) -> list[Item]:
        relevance = self._catalogue.relevance(query)
        order = np.argsort(np.random.default_rng([self._seed, 1]).random(len(relevance)) - relevance)
        return [self._catalogue.items[position] for position in order[offset : offset + count]]

    def _learn_video(self, signal: Signal, position: int) -> None:
        items = np.array([position])
        if signal.kind == "watch" and signal.source == "search":
            self._tastes.watch_result(items)
        elif signal.kind == "watch":
            reward = self._tastes.watch(items, np.array([signal.duration_ms or 0], np.float32))
            self._ranking.watch(items, reward)
            # A viewing is reported after the mark that ended it, and must not count as a change of heart.
            self._tastes.mark(items, np.array([position in self._marked]))
            self._marked.discard(position)
        elif signal.kind == "not_interested":
            self._tastes.mark(items, np.array([True]))
            self._marked.add(position)
        elif signal.kind == ("unlike" if position in self._liked else "like"):
            self._liked ^= {position}
            change = np.array([1 if signal.kind == "like" else -1], np.float32)
            self._tastes.like(items, change)
            self._ranking.like(items, change)
