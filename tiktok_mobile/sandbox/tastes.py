"""The recommender's first stage: which topic fills each place in a feed.

An array's last axis is the accounts: one on the platform, and thousands in a simulation.
"""

import numpy as np
from numpy.typing import NDArray

from tiktok_mobile.sandbox.catalogue import Catalogue, Ints
from tiktok_mobile.sandbox.worlds import World

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

SKIP_MS = 2000
"""A shorter viewing is a skip, unless it covers half the video."""
HABIT_VIEWINGS = 50
"""How many viewings make up an account's usual watch time."""
ECHO_VIEWINGS = 20
HALF_PULL = 10
"""The number of searched or liked videos that gives half of the full pull."""
WANTED = 0.4
"""Interest above this, later halved, is a rejection."""
GOLDEN_STEP = (5**0.5 - 1) / 2


class Tastes:
    def __init__(self, world: World, catalogue: Catalogue, accounts: int, rng: np.random.Generator) -> None:
        self._world, self._catalogue, self._rng = world, catalogue, rng
        shape = (len(catalogue.topics), accounts)
        self._accounts = np.arange(accounts)
        self._start = (catalogue.shares[:, None] * _around_one(rng, world.taste_spread, shape)).astype(
            np.float32
        )
        self._response = _around_one(rng, world.response_spread, accounts)
        self._cooling = world.cooling * _around_one(rng, world.cooling_spread, accounts)
        self._place = rng.random(accounts, np.float32)

        self._interest, self._peak, self._muted, self._searched, self._liked, self._recent = np.zeros(
            (6, *shape), np.float32
        )
        self._usual = np.zeros(accounts, np.float32)
        self._viewings = 0

    def shares(self) -> Floats:
        """The share of the next page that each topic is due."""
        world = self._world
        pull = world.watch_pull * self._interest
        for strength, count in ((world.search_pull, self._searched), (world.like_pull, self._liked)):
            if count.any():
                pull += strength * count / (count + HALF_PULL)
        weights = (self._start + self._response * pull) * (1 - self._muted)
        if world.echo_pull:
            weights += world.echo_pull * self._recent
        shares: Floats = weights / weights.sum(axis=0)
        return shares

    def draw(self, count: int) -> Ints:
        """Topics for the next places. Steps of the golden ratio spread evenly over the topics' shares."""
        places = self._place + GOLDEN_STEP * np.arange(count + 1, dtype=np.float32)[:, None]
        places -= np.floor(places)
        self._place, places = places[-1], places[:-1]
        if not self._world.steady:
            places = self._rng.random(places.shape, np.float32)
        edges = self.shares().cumsum(axis=0)[:-1, None]
        topics: Ints = (places >= edges).sum(axis=0, dtype=np.uint8).astype(np.intp)
        return topics

    def watch(self, items: Ints, watch_ms: Floats) -> Floats:
        """Learn from one For You viewing each. Returns how far it stood out from the usual, from 0 to 1."""
        world, length_ms, cells = self._world, self._catalogue.length_ms[items], self._cells(items)
        # Watch time counts in doublings above an eighth of the video.
        doublings = np.log2(np.maximum(8 * watch_ms / length_ms, 1))
        doublings *= watch_ms >= np.minimum(SKIP_MS, length_ms / 2)
        self._viewings += 1
        self._usual += (doublings - self._usual) / min(self._viewings, HABIT_VIEWINGS)
        reward: Floats = np.clip(doublings - self._usual, 0, 1)

        interest = self._interest.take(cells)
        rate = np.where(reward > interest, np.float32(world.warming), self._cooling)
        if not world.relapses:
            peak = np.maximum(self._peak.take(cells), interest)
            self._peak.ravel()[cells] = peak
            rate *= (peak < WANTED) | (interest > peak / 2)
        self._interest.ravel()[cells] = interest + rate * (reward - interest)
        muted = self._muted.take(cells) * (1 - np.float32(world.mute_fading) * (doublings == 0))
        self._muted.ravel()[cells] = muted - reward / 2 * np.maximum(muted - world.lasting_muting, 0)
        if world.echo_pull:
            self._recent *= 1 - 1 / ECHO_VIEWINGS
            self._recent.ravel()[cells] += 1 / ECHO_VIEWINGS
        return reward

    def watch_result(self, items: Ints) -> None:
        """Learn from one search result each."""
        self._searched.ravel()[self._cells(items)] += 1

    def mark(self, items: Ints, who: Flags) -> None:
        """Not interested."""
        self._muted.ravel()[self._cells(items)[who]] = self._world.muting

    def like(self, items: Ints, change: Floats) -> None:
        """`change` is 1 for a like, -1 for taking it back, and 0 for neither."""
        self._liked.ravel()[self._cells(items)] += change

    def _cells(self, items: Ints) -> Ints:
        return self._catalogue.topic[items] * len(self._accounts) + self._accounts


def _around_one(rng: np.random.Generator, spread: float, shape: int | tuple[int, int]) -> Floats:
    return np.exp(spread * rng.standard_normal(shape, np.float32) - spread**2 / 2, dtype=np.float32)
