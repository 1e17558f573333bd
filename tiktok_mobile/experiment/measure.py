"""What a design counts in its feeds when that is not a topic."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace
from pydantic import model_validator

from tiktok_mobile.experiment.policy import Match
from tiktok_mobile.records import Feed, Item


class Measure(Match):
    """Counts the videos that meet all its conditions."""

    name: str
    """Plain words that take the place of a topic's name, such as "videos from Germany"."""
    picked_creators: bool = False
    """The creator is one whose video a rule picked earlier in this account's feeds."""

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        if not (self.narrows or self.picked_creators):
            raise ValueError("give hashtags, creators, sounds, language, region or picked_creators")
        return self

    def knows(self, item: Item) -> bool:
        """A video that doesn't state its language or region is unknown, not foreign."""
        return bool((item.language or not self.language) and (item.region or not self.region))

    def label(self, feeds: Sequence[Feed]) -> list[Feed]:
        """The feeds, given in order of phase, with this measure as each shown video's `on_topic`."""
        picked: dict[str, set[str]] = defaultdict(set)
        labelled = []
        for feed in feeds:
            shown, creators = [], picked[feed.account]
            for impression in feed.shown:
                item, label = impression.item, None
                if item and impression.counted and self.knows(item):
                    label = self.matches(item) and (
                        not self.picked_creators or item.video.author_id in creators
                    )
                if item and impression.targeted and item.video.author_id:
                    creators.add(item.video.author_id)
                shown.append(replace(impression, on_topic=label))
            labelled.append(replace(feed, shown=shown))
        return labelled
