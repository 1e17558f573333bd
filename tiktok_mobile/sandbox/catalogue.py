"""The videos that the sandbox can serve, and the topic under which its platform files each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.policy import Match, length_ms
from tiktok_mobile.files import validate
from tiktok_mobile.records import Item, Video
from tiktok_mobile.sandbox.catalogue_own import invent_ads, invent_videos, words
from tiktok_mobile.tables import read_rows, to_video

MIN_VIDEOS = 50
MIN_TOPIC_VIDEOS = 20
"""With fewer, a topic's videos would repeat within a page."""
MAX_TOPICS = 64
OTHER = "other"

Ints = NDArray[np.intp]


class Catalogue:
    """`items` are in order of topic. The arrays describe them by position, for the recommender."""

    def __init__(
        self, topics: Mapping[str, Sequence[Item]], shares: Sequence[float], ads: Sequence[Item]
    ) -> None:
        self.topics = list(topics)
        self.items = [item for items in topics.values() for item in items]
        self.ads = ads
        self.shares = np.array(shares) / sum(shares)
        self.sizes = np.array([len(items) for items in topics.values()])
        self.starts = self.sizes.cumsum() - self.sizes
        self.topic = np.repeat(np.arange(len(topics)), self.sizes)

        videos = [item.video for item in self.items]
        self.positions = {video.id: position for position, video in enumerate(videos)}
        self.length_ms = np.array([length_ms(video) for video in videos], np.float32)
        # Videos that name no creator or sound don't share one.
        self.creators, self.creator = _number(video.author_id or video.id for video in videos)
        self.sounds, self.sound = _number(video.music_id or video.id for video in videos)
        self.language = np.array([item.language for item in self.items])
        self.region = np.array([item.region for item in self.items])
        self._relevance: dict[str, Ints] = {}

    def relevance(self, query: str) -> Ints:
        """How well each item answers a search: by its words, then by the topic of the best answers."""
        if query not in self._relevance:
            terms = [term.removesuffix("s") for term in re.findall(r"\w+", query.casefold())]
            hits = np.array([sum(term in text for term in terms) for text in self._texts])
            usual_topic = np.bincount(self.topic[hits == hits.max()]).argmax()
            self._relevance[query] = 2 * hits + (self.topic == usual_topic) * hits.any()
        return self._relevance[query]

    @cached_property
    def _texts(self) -> list[str]:
        return [_text(item.video) for item in self.items]


def load_catalogue(path: Path | None = None) -> Catalogue:
    """Our own invented videos, or the video records in a file."""
    return _own() if path is None else _read(path)


@cache
def _own() -> Catalogue:
    return Catalogue(invent_videos(), [topic["share"] for topic in words()["topics"].values()], invent_ads())


def _read(path: Path) -> Catalogue:
    rows = {(video := to_video(row)).id: (video, row) for row in read_rows(path)}
    ads, filed = [], []
    for video, row in rows.values():
        language, region, category = (
            str(row.cells.get(key, "")).strip() for key in ("language", "region", "category")
        )
        place = validate(Match, {"language": language.lower(), "region": region}, f"{path}, line {row.line}")
        item = Item(video, "ad" if video.is_ad else "video", language=place.language, region=place.region)
        if video.is_ad:
            ads.append(item)
        else:
            filed.append((category.casefold() or _guess_topic(video), item))
    if len(filed) < MIN_VIDEOS:
        raise InputError(
            f"{path} has {len(filed)} different videos that aren't ads, and a catalogue needs {MIN_VIDEOS}. "
            "Give a larger file, or leave --catalogue out."
        )
    topics = _group(filed)
    return Catalogue(topics, [len(items) for items in topics.values()], ads or invent_ads())


def _group(filed: list[tuple[str, Item]]) -> dict[str, list[Item]]:
    """Topics too small to stand alone go under `other`. If that is too small, it joins the largest."""
    sizes = Counter(topic for topic, _ in filed).most_common(MAX_TOPICS)
    kept = {topic: size for topic, size in sizes if size >= MIN_TOPIC_VIDEOS and topic != OTHER}
    rest = OTHER if len(filed) - sum(kept.values()) >= MIN_TOPIC_VIDEOS else sizes[0][0]
    topics = defaultdict(list)
    for topic, item in filed:
        topics[topic if topic in kept else rest].append(item)
    return topics


def _guess_topic(video: Video) -> str:
    """The one of our own topics whose tags its text uses most, or else its first telling hashtag."""
    topic_of = _topics_by_tag()
    votes = Counter(topic_of[word] for word in re.findall(r"\w+", _text(video)) if word in topic_of)
    if votes:
        return votes.most_common(1)[0][0]
    tags = (tag.casefold() for tag in video.hashtags)
    return next((tag for tag in tags if tag not in words()["generic_tags"].split()), OTHER)


@cache
def _topics_by_tag() -> dict[str, str]:
    return {tag: name for name, topic in words()["topics"].items() for tag in topic["tags"].split()}


def _text(video: Video) -> str:
    return " ".join((video.description, *video.hashtags, *video.suggested_words)).casefold()


def _number(ids: Iterable[str]) -> tuple[dict[str, int], Ints]:
    numbers: dict[str, int] = {}
    return numbers, np.array([numbers.setdefault(key, len(numbers)) for key in ids])
