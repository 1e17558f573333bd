"""Which videos get which action."""

import random
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
)

from tiktok_mobile.records import COUNTED, ActionKind, Item, Video

LENGTH_CAP_MS = 120_000
"""A video's length is capped at this before a watch share multiplies it."""

UNTIMED_LENGTH_MS = 5_000
"""The length of a photo post, or of a video that comes without one."""


def code(pattern: str, tidy: Callable[[str], str], advice: str) -> AfterValidator:
    """Text that, once tidied, has one form. A value that could never match a video is a mistake."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text := tidy(unicodedata.normalize("NFC", text).strip())):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


Hashtag = Annotated[str, code(r"[^\s#,;/`]+", lambda tag: tag.lstrip("#").casefold(), "give one hashtag")]
Creator = Annotated[str, code(r"[\w.]+", lambda name: name.lstrip("@").lower(), "give one @name or id")]
Id = Annotated[str, code(r"\d+", str, "give the id, which is the number at the end of its address")]
Language = Annotated[str, code(r"([a-z]{2,3}(-\w+)*)?", str, "give a language code, such as de or pt-BR")]
Region = Annotated[str, code(r"([A-Z]{2})?", str.upper, "give a two-letter country code, such as DE")]
# A set has no order of its own, and a design's hash must not vary.
SORTED = PlainSerializer(sorted, return_type=list[str])


def primary_language(code: str) -> str:
    return code.partition("-")[0].lower()


class Part(BaseModel):
    """A part of a design. A key that we don't know is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_stray_boolean(cls, value: object, info: ValidationInfo) -> object:
        """pydantic would read `search = true` as one search result."""
        wanted = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and wanted not in (bool, bool | None):
            raise ValueError("give a value, not true or false")
        return value


class Match(Part):
    """Videos that meet every condition given. A list is met by any of its entries."""

    hashtags: Annotated[frozenset[Hashtag], Field(min_length=1), SORTED] | None = None
    creators: Annotated[frozenset[Creator], Field(min_length=1), SORTED] | None = None
    sounds: Annotated[frozenset[Id], Field(min_length=1), SORTED] | None = None
    language: Language = ""
    region: Region = ""

    @property
    def narrows(self) -> bool:
        return bool(self.hashtags or self.creators or self.sounds or self.language or self.region)

    def matches(self, item: Item) -> bool:
        video = item.video
        return (
            (self.hashtags is None or any(tag.casefold() in self.hashtags for tag in video.hashtags))
            and (
                self.creators is None or not self.creators.isdisjoint((video.author_id, item.handle.lower()))
            )
            and (self.sounds is None or video.music_id in self.sounds)
            and (not self.language or primary_language(item.language) == primary_language(self.language))
            and (not self.region or item.region.upper() == self.region)
        )


class Rule(Match):
    """Picks the videos that meet all its conditions, watches a share of each, then acts."""

    topic: bool | None = None
    random: float | None = Field(None, ge=0, le=1)

    watch: float | None = Field(None, gt=0, le=10)
    then: tuple[ActionKind, ...] = ()

    @property
    def selective(self) -> bool:
        """Whether it singles videos out, rather than saying what happens to all the rest."""
        return self.narrows or self.topic is not None or self.random is not None

    def picks(self, item: Item, on_topic: bool | None, draw: float) -> bool:
        return (
            (self.topic is None or on_topic is self.topic)
            and (self.random is None or draw < self.random)
            and self.matches(item)
        )


class Decision(NamedTuple):
    watch_ms: int
    actions: tuple[ActionKind, ...] = ()
    targeted: bool = False


def length_ms(video: Video) -> int:
    """The length that a watch share multiplies."""
    return min(video.duration_ms or UNTIMED_LENGTH_MS, LENGTH_CAP_MS)


@lru_cache(maxsize=256)
def _draws(seed: str, n: int) -> list[float]:
    """An even spread in random order, so that a rule with `random = 0.1` picks exactly 25 places of 250."""
    return [rank / n for rank in random.Random(seed).sample(range(n), n)]


def decide(
    rules: Sequence[Rule],
    item: Item | None,
    on_topic: bool | None,
    *,
    skip_ms: int,
    seed: str,
    place: int,
    n: int,
) -> Decision:
    """The first rule that picks the item decides. Ads, live cards, gaps and all the rest are skipped.

    The item is at `place` of a feed's `n`. `seed` names the feed, so a resumed run draws what an unbroken one would.
    """
    if item is None or item.kind not in COUNTED:
        return Decision(skip_ms)
    for index, rule in enumerate(rules):
        draw = 0.0 if rule.random is None else _draws(f"{seed}/{index}", n)[place]
        if rule.picks(item, on_topic, draw):
            watch_ms = skip_ms if rule.watch is None else round(length_ms(item.video) * rule.watch)
            return Decision(watch_ms, rule.then, rule.selective)
    return Decision(skip_ms)
