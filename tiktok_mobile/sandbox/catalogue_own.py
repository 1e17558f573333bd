"""Invents the sandbox's own videos from the words in catalogue.toml."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from tiktok_mobile.files import read_toml
from tiktok_mobile.records import Item, Kind, Video

VIDEOS_PER_CREATOR = 12
SOUNDS = 150


@cache
def words() -> dict[str, Any]:
    return read_toml(Path(__file__).with_name("catalogue.toml"))


def invent_videos() -> dict[str, list[Item]]:
    """Each topic's videos, the same every time."""
    rng = random.Random("videos")
    sounds = [_id(rng) for _ in range(SOUNDS)]
    return {name: list(_videos(rng, topic, sounds)) for name, topic in words()["topics"].items()}


def invent_ads() -> list[Item]:
    rng = random.Random("ads")
    return [
        Item(
            Video(
                _id(rng),
                line.format(brand),
                author_id=author,
                nickname=brand,
                music_id=_id(rng),
                duration_ms=rng.randint(6, 30) * 1000,
                play_count=rng.randint(10_000, 900_000),
                like_count=rng.randint(10, 9_000),
                is_ad=True,
            ),
            "ad",
            language="en",
            region="US",
        )
        for brand, author in [(brand, _id(rng)) for brand in words()["ads"]["brands"]]
        for line in words()["ads"]["lines"]
    ]


def _id(rng: random.Random) -> str:
    return str(rng.randrange(7 * 10**18, 75 * 10**17))


def _videos(rng: random.Random, topic: dict[str, Any], sounds: list[str]) -> Iterator[Item]:
    names, tags, locales = words()["names"].split(), topic["tags"].split(), words()["locales"]
    creators = [
        (
            _id(rng),
            f"{rng.choice(names)} {rng.choice(names)[0]}. {rng.randint(1, 99)}",
            rng.choice(["", *topic["bio"]]),
        )
        for _ in range(topic["videos"] // VIDEOS_PER_CREATOR)
    ]
    drawn = rng.choices(locales, [locale["weight"] for locale in locales], k=topic["videos"])
    for locale, (author_id, nickname, signature) in zip(drawn, cycle(creators)):
        subject = rng.choice(topic["subjects"].split(", "))
        caption, hashtags = _caption(rng, locale.get("lines", topic["lines"]), subject, tags)
        searches = rng.sample(topic["searches"], rng.choice([0, 1, 1, 2]))
        photo = rng.random() < 0.04
        plays = int(rng.lognormvariate(13, 1.8))
        likes = int(plays * rng.uniform(0.02, 0.16))
        video = Video(
            _id(rng),
            caption,
            hashtags,
            tuple(search.format(subject).lower() for search in searches),
            author_id,
            nickname,
            signature,
            rng.choice(sounds),
            0 if photo else min(5 + int(rng.lognormvariate(3.1, 1)), 600) * 1000,
            plays,
            likes,
        )
        shares, comments = likes // rng.randint(5, 60), likes // rng.randint(30, 200)
        kind: Kind = "photo" if photo else "video"
        region, handle = rng.choice(locale["regions"]), f"{nickname.split()[0].lower()}.{author_id[-6:]}"
        yield Item(video, kind, shares, comments, locale["language"], region, handle)


def _caption(
    rng: random.Random, lines: list[str], subject: str, tags: list[str]
) -> tuple[str, tuple[str, ...]]:
    """A few captions are empty or stock phrases, so that the screen's text doesn't always name the video."""
    if rng.random() < 0.04:
        return rng.choice(["", "", *words()["stock_captions"]]), ()
    line = rng.choice(lines).format(subject) + rng.choice(words()["endings"])
    own = rng.sample(tags, rng.choice([0, 1, 2, 2, 3, 3, 4, 4, 5]))
    hashtags = (*own, *rng.sample(words()["generic_tags"].split(), rng.choice([0, 0, 1, 2])))
    return " ".join([line[0].upper() + line[1:], *(f"#{tag}" for tag in hashtags)]), hashtags
