"""Hashtags as the measures see them, and the other things by which two feeds can be alike."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from tiktok_mobile.records import Video

Facet = Literal["video", "creator", "sound", "hashtag"]
FACETS: tuple[Facet, ...] = ("video", "creator", "sound", "hashtag")
Tags = frozenset[str]

MAX_TAG_LENGTH = 100

KINIT_PERSONA = (
    *("movie", "film", "marvel", "foodtiktok", "tiktokfood", "foodie", "cooking", "food", "gaming", "gta6"),
    *("gta", "minecraft", "roblox", "cat", "dog", "pet", "dogsoftiktok", "catsoftiktok", "cute", "puppy"),
    *("dogs", "cats", "animals", "petsoftiktok", "kitten", "comedy", "lol", "humour", "laugh", "fun"),
    *("jokes", "love", "couple", "relationships"),
)
"""The interests in Table 1 of KInIT's paper."""

# Each must match the whole tag, so `foodtiktok` and `robloxfyp` stay.
_GENERIC = re.compile(
    r"f+y+|f+y+p.*|(foryou|4you|parati|pourtoi|fürdich|fuerdich|perte|xyz?b[ca]).*|(for|4)u(page)?"
    r"|(go|tiktok)?viral+(videos?|tiktok|post)?|trend(ing)?(videos?)?|explore(page)?|blowthisup|tiktok|capcut"
    r"|рек|рекомендации"
)


@lru_cache(maxsize=2**18)
def clean_tag(tag: str) -> str:
    """Lower case, without punctuation or emoji. Marks stay, since Thai and Hindi spell with them."""
    folded = unicodedata.normalize("NFKC", tag[:MAX_TAG_LENGTH]).casefold()
    if folded.isalnum():
        return folded
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LMN" and c not in "\ufe0e\ufe0f\u20e3")


@lru_cache(maxsize=2**18)
def clean_tags(tags: tuple[str, ...]) -> Tags:
    """A video's hashtags, less those that say nothing of it, such as `fyp`."""
    return frozenset(tag for tag in map(clean_tag, tags) if tag and not _GENERIC.fullmatch(tag))


def values(video: Video, facet: Facet) -> Iterable[str]:
    """A video's id, creator, sound or hashtags. An unknown creator or sound is nothing."""
    if facet == "hashtag":
        return clean_tags(video.hashtags)
    if facet == "video":
        return (video.id,)
    value = video.author_id if facet == "creator" else video.music_id
    return (value,) if value not in ("", "0") else ()
