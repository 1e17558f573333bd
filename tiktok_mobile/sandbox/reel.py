"""A pager of the sandbox app: it autoplays, loops, and prefetches videos that may never be shown."""

import random
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from tiktok_mobile.clock import Clock
from tiktok_mobile.sandbox.reporter import Post, Reporter
from tiktok_mobile.sandbox.uplink import Uplink

PREFETCH_AT = 3
DROP_CHANCE = 0.15


class Reel:
    def __init__(
        self,
        load: Callable[[int], list[Post]],
        uplink: Uplink,
        reporter: Reporter,
        clock: Clock,
        rng: random.Random | None,
    ) -> None:
        """`load` is given how many posts have come so far. With `rng`, a page's last post is sometimes dropped."""
        self._load, self._uplink, self._reporter, self._clock, self._rng = load, uplink, reporter, clock, rng
        self.waiting: deque[Post] = deque()
        self.current: Post | None = None
        self._started_ms: int | None = None
        self._loaded = 0
        self._loading: Future[None] | None = None

    def _load_page(self) -> None:
        posts = self._load(self._loaded)
        self._loaded += len(posts)
        self.waiting.extend(posts[:-1] if self._rng and self._rng.random() < DROP_CHANCE else posts)

    def prefetch(self) -> None:
        """Blocks only when there is nothing left to show."""
        if len(self.waiting) <= PREFETCH_AT and (self._loading is None or self._loading.done()):
            self._loading = self._uplink.later(self._load_page)
        if not self.waiting and self._loading:
            self._loading.result()

    def advance(self) -> None:
        if not self.waiting:
            self.prefetch()
        if self.waiting:
            following = self.waiting.popleft()
            self.pause(following)
            self.current = following
            self.play()
            self.prefetch()

    def play(self) -> None:
        if self.current is None:
            self.advance()
        elif self._started_ms is None:
            self._started_ms = self._clock.now_ms()
            self._reporter.played(self.current)

    def pause(self, to: Post | None = None) -> None:
        if self.current and self._started_ms is not None:
            self._reporter.left(self.current, self._started_ms, to)
        self._started_ms = None
