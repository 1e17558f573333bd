"""One account's recommender, as the platform uses it."""

import hashlib

import numpy as np

from tiktok_mobile.records import Item, Signal
from tiktok_mobile.sandbox.catalogue import Catalogue
from tiktok_mobile.sandbox.ranking import Ranking
from tiktok_mobile.sandbox.tastes import Tastes
from tiktok_mobile.sandbox.worlds import World


class Recommender:
    """The same seed and the same calls give the same pages."""

    def __init__(self, world: World, catalogue: Catalogue, seed: str) -> None:
        self._catalogue = catalogue
        self._seed = int.from_bytes(hashlib.sha256(seed.encode()).digest())
        rng = np.random.default_rng(self._seed)
        self._tastes = Tastes(world, catalogue, 1, rng)
        self._ranking = Ranking(world, catalogue, 1, rng)
        self._liked: set[int] = set()
        self._followed: set[int] = set()

    def shares(self) -> dict[str, float]:
        """What it has learned: the share of the next page that each topic is due."""
        return dict(zip(self._catalogue.topics, self._tastes.shares()[0].tolist(), strict=True))

    def learn(self, signal: Signal) -> None:
        """Signals about videos and creators that the catalogue lacks, such as ads, are ignored."""
        if signal.kind in ("follow", "unfollow"):
            creator = self._catalogue.creators.get(signal.author_id)
            if creator is not None:
                change = _toggle(self._followed, creator, signal.kind == "follow")
                self._ranking.follow(np.array([creator]), np.array([change], np.float32))
        elif (position := self._catalogue.positions.get(signal.video_id)) is not None:
            self._learn_video(signal, position)

    def page(self, count: int, language: str = "", region: str = "") -> list[Item]:
        """The next organic items. Serving teaches it nothing."""
        positions = self._ranking.choose(self._tastes.draw(count), language, region)
        return [self._catalogue.items[position] for position in positions[0]]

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
        elif signal.kind == "not_interested":
            self._tastes.mark(items, np.array([True]))
        elif signal.kind in ("like", "unlike"):
            change = np.array([_toggle(self._liked, position, signal.kind == "like")], np.float32)
            self._tastes.like(items, change)
            self._ranking.like(items, change)


def _toggle(members: set[int], member: int, wanted: bool) -> int:
    """Add or remove a member, and return the change in their number: doing it twice counts once."""
    before = len(members)
    (members.add if wanted else members.discard)(member)
    return len(members) - before
