"""Which videos get which action."""

import random
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from tiktok_mobile.records import COUNTED, ActionKind, Item, Video

LENGTH_CAP_MS = 120_000
"""A video's length is capped at this before a watch share multiplies it."""

UNTIMED_LENGTH_MS = 5_000
"""The length of a photo post, or of a video that comes without one."""

Hashtag = Annotated[str, AfterValidator(lambda tag: tag.strip().lstrip("#").casefold())]


class Part(BaseModel):
    """A part of a design. A key that we don't know is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Rule(Part):
    """Picks the videos that meet all its conditions, watches a share of each, then acts."""

    topic: bool | None = None
    hashtags: tuple[Hashtag, ...] | None = None
    creators: tuple[str, ...] | None = None
    sounds: tuple[str, ...] | None = None
    random: float | None = Field(None, ge=0, le=1)

    watch: float | None = Field(None, gt=0, le=10)
    then: tuple[ActionKind, ...] = ()

    def picks(self, video: Video, on_topic: bool | None, draw: float) -> bool:
        return (
            (self.topic is None or on_topic is self.topic)
            and (self.hashtags is None or any(tag.casefold() in self.hashtags for tag in video.hashtags))
            and (self.creators is None or video.author_id in self.creators)
            and (self.sounds is None or video.music_id in self.sounds)
            and (self.random is None or draw < self.random)
        )


class Decision(NamedTuple):
    watch_ms: int
    actions: tuple[ActionKind, ...] = ()
    targeted: bool = False


def length_ms(video: Video) -> int:
    """The length that a watch share multiplies."""
    return min(video.duration_ms or UNTIMED_LENGTH_MS, LENGTH_CAP_MS)


def decide(
    rules: Sequence[Rule], item: Item | None, on_topic: bool | None, *, skip_ms: int, seed: str
) -> Decision:
    """The first rule that picks the item decides. Ads, live cards, gaps and all the rest are skipped.

    `seed` names this place in this feed, so that a resumed run draws what an unbroken one would.
    """
    if item is None or item.kind not in COUNTED:
        return Decision(skip_ms)
    for index, rule in enumerate(rules):
        draw = 0.0 if rule.random is None else random.Random(f"{seed}/{index}").random()
        if rule.picks(item.video, on_topic, draw):
            watch_ms = skip_ms if rule.watch is None else round(length_ms(item.video) * rule.watch)
            return Decision(watch_ms, rule.then, True)
    return Decision(skip_ms)
