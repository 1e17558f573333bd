"""Plain values that every layer shares. Ids are strings, times are Unix milliseconds."""

from typing import Any, Literal

from msgspec import Struct

Kind = Literal["video", "photo", "ad", "live"]
"""What a feed item is. Videos and photo posts count towards `--n`; ads and live cards are counted apart."""

Source = Literal["feed", "search", "fetch", "preamble", "other"]
"""Where an item appeared: For You, search results, a fetched feed, For You outside any phase, or elsewhere."""

Client = Literal["app", "web"]
ActionKind = Literal["not_interested", "like", "follow"]
SignalKind = Literal["play", "watch", "finish", "not_interested", "like", "unlike", "follow", "unfollow"]

COUNTED: frozenset[Kind] = frozenset({"video", "photo"})


# gc=False: a study holds these by the hundred thousand, and none can be in a cycle.
class Video(Struct, frozen=True, gc=False):
    """A video record, under the names that the product reads and writes."""

    id: str
    description: str = ""
    hashtags: tuple[str, ...] = ()
    suggested_words: tuple[str, ...] = ()
    author_id: str = ""
    nickname: str = ""
    signature: str = ""
    music_id: str = ""
    duration_ms: int = 0
    play_count: int = 0
    like_count: int = 0
    is_ad: bool = False


class Item(Struct, frozen=True, gc=False):
    """One place in a response: a video record, and what only this serving tells."""

    video: Video
    kind: Kind = "video"
    share_count: int = 0
    comment_count: int = 0
    language: str = ""
    region: str = ""
    handle: str = ""
    """The creator's @name."""


class Page(Struct, frozen=True):
    """One response's items, in order. Serving is not showing: the app prefetches."""

    id: str
    source: Source
    items: tuple[Item, ...]
    at_ms: int = 0
    has_more: bool = True
    region: str = ""
    """Where the platform places the viewer, if it says."""
    bad_items: int = 0
    """Entries that could not be read."""


class Signal(Struct, frozen=True, gc=False):
    """Something that the app or site told the platform about its viewer."""

    kind: SignalKind
    video_id: str
    channel: str
    """The endpoint's name in the profile, such as `stats` or `app_log`. One viewing goes out on several."""
    source: Source = "feed"
    at_ms: int = 0
    duration_ms: int | None = None
    author_id: str = ""


class Label(Struct, frozen=True, gc=False):
    """A classifier's answer. `None` is unknown, which is never off-topic."""

    on_topic: bool | None
    score: float | None = None


class Action(Struct, frozen=True, gc=False):
    """A deliberate act on a shown video: `done` on the screen, `confirmed` by traffic that was accepted."""

    kind: ActionKind
    at_ms: int
    done: bool
    confirmed: bool


class Target(Struct, frozen=True):
    """A video that an account likes, or a creator whom it follows."""

    kind: Literal["like", "follow"]
    id: str

    @classmethod
    def of(cls, kind: Literal["like", "follow"], video: Video) -> "Target":
        return cls(kind, video.id if kind == "like" else video.author_id)


class Impression(Struct, frozen=True, gc=False):
    """One item on the screen. `item` is `None` for a gap: something showed, and we can't tell what."""

    item: Item | None
    at_ms: int
    on_topic: bool | None = None
    """The label that drove the action."""
    intended_ms: int | None = None
    actual_ms: int | None = None
    """By our clock, from gesture to gesture."""
    confirmed_ms: int | None = None
    """As the client reported it to the platform."""
    actions: tuple[Action, ...] = ()
    targeted: bool = False
    """A rule of the policy picked this item."""

    @property
    def counted(self) -> bool:
        """Whether it counts towards `--n`. A gap does."""
        return self.item is None or self.item.kind in COUNTED


class Account(Struct, frozen=True):
    """An account of a study. Imported accounts have no device, and nothing acts for them."""

    name: str
    client: Client = "app"
    device: str | None = None
    created_ms: int = 0
    identity: dict[str, str] = {}
    """Identifiers seen in its own traffic, by the profile's names. Never tokens."""
    language: str = ""
    region: str = ""
    paused: str | None = None
    retired: bool = False
    """A person has given it up, and experiments go on without it."""
    preamble: int = 0
    """How many videos its first launch played."""

    @property
    def state(self) -> str:
        if self.retired:
            return "retired"
        if self.paused:
            return f"paused: {self.paused}"
        if not self.device:
            return "imported"
        return "ready" if self.created_ms else "not signed in"

    def __repr__(self) -> str:
        return f"Account({self.name!r})"


class Feed(Struct):
    """One account's For You feed in one phase of one run."""

    id: int
    run: int
    phase: int
    role: str
    account: str
    wanted: int
    state: Literal["planned", "running", "done"]
    shown: list[Impression] = []
    """In order. For a fetched or imported feed: the served items, with no watch times."""


class Experiment(Struct):
    """A design as it was run, or a set of imported feeds."""

    id: int
    name: str
    design: dict[str, Any]
    """A dumped `experiment.design.Design`, with the command's options filled in."""
    plan_hash: str
    seed: int
    simulated: bool
    state: Literal["running", "done"]
    started_ms: int
    topic: dict[str, Any] | None = None
    """A dumped `topics.Topic`."""
    classifier: str | None = None
    """Key of the classifier that drove the actions."""
    provenance: dict[str, str] = {}
    feeds: list[Feed] = []


class Event(Struct, frozen=True):
    """Something that happened to an account: a pop-up, gap, pause, restart or other deviation."""

    account: str
    at_ms: int
    kind: str
    detail: str = ""
    feed: int | None = None
