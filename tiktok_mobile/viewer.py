"""What the runner needs from a client, be it the app or the website."""

from dataclasses import dataclass
from typing import Protocol

from tiktok_mobile.records import ActionKind, Item, Kind, Source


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


class Viewer(Protocol):
    """Every method checks its outcome on the screen. A fault is a DeviceError; a challenge is NeedsPerson."""

    def open_feed(self) -> Sighting:
        """Start the client afresh on For You. What it opens with has played for an unknown time."""

    def open_search(self, query: str) -> Sighting:
        """Search, and open the first result."""

    def advance(self) -> Sighting:
        """Move on to the next item."""

    def act(self, kind: ActionKind) -> bool:
        """Act on the item that is showing, and say whether the screen confirmed it."""

    def park(self) -> None:
        """Leave the feed, so that nothing plays, and let the client send what it still holds."""
