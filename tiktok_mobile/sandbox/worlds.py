"""What is true in the sandbox: how its recommender answers each signal."""

from dataclasses import dataclass, replace

from tiktok_mobile.errors import InputError


@dataclass(frozen=True)
class World:
    """A pull is weight added to a topic, where all topics start with 1 between them. Zero ignores the signal."""

    summary: str

    taste_spread: float = 0.0
    """How much accounts differ in each topic's starting weight: a standard deviation of its logarithm."""
    response_spread: float = 0.0
    """Likewise, in how strongly they are personalised."""
    cooling_spread: float = 0.0
    """Likewise, in how quickly skipping works."""
    chance: float = 1.0
    """At 1 each place in a feed is an independent draw. At 0 the feed keeps closely to its mix of topics."""

    watch_pull: float = 0.0
    search_pull: float = 0.0
    like_pull: float = 0.0
    echo_pull: float = 0.0
    """The pull of whatever was shown lately, whatever the viewer did with it."""
    warming: float = 0.0
    """How far one long viewing moves interest in its topic."""
    cooling: float = 0.0
    """How far one skip does."""
    mark_cooling: float = 0.0
    """How much of that interest one Not interested removes."""
    mark_muting: float = 0.0
    """How much of a topic's weight Not interested holds back, until long viewings wear that off."""
    forgiving: float = 0.0
    relapses: bool = True
    """If not, a topic that was wanted and then rejected stays at its starting weight for good."""

    watch_appeal: float = 0.0
    """Within a topic, a video's appeal starts at 1. A long viewing adds this to its creator's videos."""
    like_appeal: float = 0.0
    """A like adds this to its creator's videos and its sound's."""
    follow_appeal: float = 0.0
    language_appeal: float = 0.0
    region_appeal: float = 0.0

    records_web_likes: bool = True


_PAPER = World(
    "Answers every signal, calibrated to Kaplan et al.'s counts.",
    taste_spread=0.12,
    response_spread=0.1,
    chance=0.0,
    watch_pull=0.45,
    search_pull=0.6,
    like_pull=0.3,
    warming=0.08,
    cooling=0.05,
    mark_cooling=0.25,
    mark_muting=0.7,
    forgiving=0.2,
    watch_appeal=3.0,
    like_appeal=3.0,
    follow_appeal=12.0,
    language_appeal=3.0,
    region_appeal=4.0,
)

WORLDS = {
    "paper": _PAPER,
    "deaf": World("Ignores every signal. Accounts still differ.", taste_spread=0.4),
    "sticky": replace(_PAPER, summary="As paper, but a rejected topic never comes back.", relapses=False),
    "echo": World(
        "Ignores what viewers do, and serves more of whatever it served lately.",
        taste_spread=0.4,
        echo_pull=4.0,
    ),
    "lost-web-likes": replace(
        _PAPER, summary="As paper, but likes on the website are accepted and lost.", records_web_likes=False
    ),
}


def load_world(name: str) -> World:
    try:
        return WORLDS[name.strip().casefold()]
    except KeyError:
        raise InputError(f"There is no world {name!r}. Choose one of: {', '.join(WORLDS)}.") from None
