"""What the runner needs from a client, be it the app or the website."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from tiktok_mobile.errors import DeviceError
from tiktok_mobile.records import ActionKind, Item, Kind, Source

TRIES = 4
"""How often to nudge a feed that doesn't move. A pop-up swallows a gesture, and so does a page that is loading."""


@dataclass(eq=False)
class Served:
    """One served item, and what has become of it."""

    id: int
    item: Item
    source: Source
    shown: bool = False
    """We have recorded it as shown."""
    played_ms: int | None = None
    """When the client told the platform that it played."""


@dataclass(frozen=True)
class Sighting:
    """What is on the screen. Without `served` it is a gap, or an ad or live card that the feed didn't bring."""

    served: Served | None
    kind: Kind
    since_ms: int
    """When the gesture that brought it began. Watch time runs from one such moment to the next."""


class Viewer(ABC):
    """Every method checks its outcome on the screen. A fault is a DeviceError; a challenge is NeedsPerson."""

    def __init__(self, account: str, note: Callable[[str, str], None]) -> None:
        """`note` records an event, given its kind and detail."""
        self._account, self._note = account, note
        self._source: Source = "feed"
        self._anchor: Served | None = None
        """The last item that was recognised."""
        self._moved: Sighting | None = None
        """Set when an action has already taken the feed to its next item."""

    @abstractmethod
    def open_feed(self) -> Sighting:
        """Start the client afresh on For You. What it opens with has played for an unknown time."""

    @abstractmethod
    def open_search(self, query: str) -> Sighting:
        """Search, and open the first result."""

    def advance(self) -> Sighting:
        """Move on to the next item."""
        if moved := self._moved:
            self._moved = None
            return moved
        for attempt in range(TRIES):
            if sighting := self._nudge(attempt):
                return sighting
            self._note("stall", "the feed didn't move after a swipe or key")
        raise DeviceError(
            f"The feed of {self._account} doesn't move. Check its connection with `tmobile doctor`, "
            "adding `--client web` for a browser."
        )

    @abstractmethod
    def act(self, kind: ActionKind) -> bool:
        """Act on the item that is showing, and say whether the screen confirmed it."""

    @abstractmethod
    def park(self) -> None:
        """Leave the feed, so that nothing plays, and let the client send what it still holds."""

    @abstractmethod
    def _nudge(self, attempt: int) -> Sighting | None:
        """Make the gesture for the next item once. None if the screen stayed as it was."""

    def _enter(self, source: Source) -> None:
        self._source, self._anchor, self._moved = source, None, None

    def _sighted(self, served: Served | None, looks_like: Kind, since_ms: int) -> Sighting:
        self._anchor = served or self._anchor
        return Sighting(served, served.item.kind if served else looks_like, since_ms)
