"""What is true in the sandbox: how its recommender answers each signal."""

from dataclasses import dataclass, replace

from msgspec import Struct

from tiktok_mobile.errors import InputError


@dataclass(frozen=True)
class World:
    """A pull is weight added to a topic. Topics start with a weight of 1 between them."""

    name: str
    summary: str

    taste_spread: float = 0.0
    """How much accounts differ in each topic's starting weight: a standard deviation of its logarithm."""
    response_spread: float = 0.0
    """Likewise, in how strongly they are personalised."""
    cooling_spread: float = 0.0
    """Likewise, in how quickly skipping works."""
    steady: bool = False
    """The feed keeps closely to its mix of topics. If not, each place in it is an independent draw."""

    watch_pull: float = 0.0
    search_pull: float = 0.0
    like_pull: float = 0.0
    echo_pull: float = 0.0
    """The pull of whatever was shown lately, whatever the viewer did with it."""
    warming: float = 0.0
    """How far one long viewing moves interest in its topic."""
    cooling: float = 0.0
    """How far one skip does."""
    muting: float = 0.0
    """The part of a topic's weight that Not interested holds back."""
    lasting_muting: float = 0.0
    """Long viewings wear that down to this."""
    mute_fading: float = 0.0
    """How much of it one unmarked skip removes, so that a stray mark doesn't silence a broad topic."""
    relapses: bool = True
    """If not, interest in a topic that was wanted and then skipped never moves again."""

    watch_appeal: float = 0.0
    """Within a topic, a video's appeal starts at 1. A long viewing adds this to its creator's videos."""
    like_appeal: float = 0.0
    """A like adds this to its creator's videos and its sound's."""
    follow_appeal: float = 0.0
    language_appeal: float = 0.0
    region_appeal: float = 0.0

    records_web_likes: bool = True


class Truth(Struct, frozen=True):
    """What an account's recommender is like. It is settled when the account is made."""

    world: str = "paper"
    seed: str = "1"
    catalogue: str | None = None
    """A file in the sandbox's folder."""


_PAPER = World(
    "paper",
    "Answers every signal, calibrated to Kaplan et al.'s counts.",
    taste_spread=0.12,
    response_spread=0.05,
    cooling_spread=0.3,
    steady=True,
    watch_pull=0.345,
    search_pull=0.58,
    like_pull=0.3,
    warming=0.11,
    cooling=0.11,
    muting=0.88,
    lasting_muting=0.65,
    mute_fading=0.25,
    watch_appeal=3.0,
    like_appeal=3.0,
    follow_appeal=80.0,
    language_appeal=3.0,
    region_appeal=4.0,
)

_ALL = (
    _PAPER,
    World("deaf", "Ignores every signal. Accounts still differ.", taste_spread=0.4),
    replace(
        _PAPER,
        name="sticky",
        summary="As paper, but a rejected topic never grows again.",
        relapses=False,
        lasting_muting=1,
        mute_fading=0,
    ),
    World(
        "echo",
        "Ignores what viewers do, and serves more of whatever it served lately.",
        taste_spread=0.4,
        echo_pull=4.0,
    ),
    replace(
        _PAPER,
        name="lost-web-likes",
        summary="As paper, but likes on the website are accepted and lost.",
        records_web_likes=False,
    ),
)
WORLDS = {world.name: world for world in _ALL}


def load_world(name: str) -> World:
    try:
        return WORLDS[name.strip().casefold()]
    except KeyError:
        raise InputError(f"There is no world {name!r}. Choose one of: {', '.join(WORLDS)}.") from None
