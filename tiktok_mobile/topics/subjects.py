"""Places a topic among the common subjects: which phrases speak for it, and which for something else."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from tiktok_mobile.topics.mentions import Kind, Lexicon, Meaning, spelling, spellings
from tiktok_mobile.topics.text import fold
from tiktok_mobile.topics.topic import Topic

# A video on any subject can be funny or sad, so naming these counts against no topic.
MANNERS = (
    "comedy",
    "feelings",
    "chatter",
    "places",
    "daily life",
    "motivation",
    "holidays",
    "friends",
    "asmr",
    "challenges",
)
# The likeness at which the nearest subject is no longer a rival, and at which it is the topic itself.
TOO_NEAR, SAME, SAME_AS_PARENT = 0.4, 0.7, 0.8


@dataclass(frozen=True)
class Subject:
    """See subjects.toml."""

    names: tuple[str, ...]
    phrases: tuple[str, ...]
    giveaways: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.names[0]

    @cached_property
    def terms(self) -> set[str]:
        return spellings(self.phrases + self.giveaways)


@cache
def common_subjects() -> tuple[Subject, ...]:
    table = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text(encoding="utf-8"))
    return tuple(
        Subject(**{field: tuple(map(str.strip, text.split(","))) for field, text in entry.items()})
        for entry in table["subject"]
    )


class Contrast:
    """`own` and `rivals` are groups of phrases, each on one subject. The keywords are the first."""

    def __init__(self, topic: Topic, subjects: Sequence[Subject], likeness: Mapping[Subject, float]) -> None:
        """`likeness` says how near each subject's meaning is to the keywords', from -1 to 1."""
        keywords, exclusions = spellings(topic.keywords), spellings(topic.exclusions)
        self.adopted, parents, others = _place(topic, subjects, likeness)

        self.own = [list(map(fold, group)) for group in (topic.keywords, topic.examples) if group]
        self.own += [_without(it.phrases, exclusions) for it in self.adopted]
        own = spellings(chain(*self.own))
        self.rivals = [_without(it.phrases, own) for it in others]
        self.rivals += [[fold(phrase)] for phrase in topic.exclusions]

        meanings: dict[str, Meaning] = {}
        for it in others:
            neutral = it.name in MANNERS or it in parents
            meanings |= dict.fromkeys(it.terms, Kind.NEUTRAL if neutral else it.name)
        meanings |= dict.fromkeys(own, Kind.PHRASE) | dict.fromkeys(keywords, Kind.KEYWORD)
        meanings |= dict.fromkeys(spellings(chain(*(it.giveaways for it in self.adopted))), Kind.GIVEAWAY)
        self.lexicon = Lexicon(meanings | dict.fromkeys(exclusions, Kind.EXCLUDED))


def _place(
    topic: Topic, subjects: Sequence[Subject], likeness: Mapping[Subject, float]
) -> tuple[list[Subject], list[Subject], list[Subject]]:
    """The subjects that the topic adopts, its parents, and all that it is told apart from."""
    titles, exclusions = spellings((topic.name, topic.keywords[0])), spellings(topic.exclusions)
    named = titles | spellings(topic.keywords)
    # A subject that lists the topic is its parent, as gaming is Minecraft's.
    parents = [it for it in subjects if it.terms & titles]
    allowed = [it for it in subjects if not spellings(it.names) & exclusions]
    adopted = [it for it in allowed if spellings(it.names) & named]
    set_aside = []
    # The keywords may describe a subject without naming it.
    if twin := max(allowed, key=likeness.__getitem__, default=None):
        if not adopted and likeness[twin] > (SAME_AS_PARENT if twin in parents else SAME):
            adopted = [twin]
        elif twin not in parents and likeness[twin] > TOO_NEAR:
            set_aside = [twin]
    return adopted, parents, [it for it in subjects if it not in adopted + set_aside]


def _without(phrases: Sequence[str], unwanted: set[str]) -> list[str]:
    return [phrase for phrase in phrases if spelling(phrase) not in unwanted]
