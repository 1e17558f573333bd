"""The back end that needs no model: a keyword in a hashtag, the caption or the suggested words."""

import re
from collections.abc import Iterable, Sequence

from tiktok_mobile.records import Label, Video
from tiktok_mobile.topics.text import fields, fold
from tiktok_mobile.topics.topic import Topic

MIN_INNER_CHARS = 5
"""A shorter keyword lies inside other words by chance, as "art" does in "party"."""


class KeywordClassifier:
    def __init__(self, topic: Topic) -> None:
        self.key = f"keywords/2/{topic.key}"
        self._wanted, self._excluded = _pattern(topic.keywords), _pattern(topic.exclusions)

    def classify(self, videos: Sequence[Video]) -> list[Label]:
        return [Label(found, float(found)) for found in map(self._matches, videos)]

    def _matches(self, video: Video) -> bool:
        caption, tags, suggested, _ = fields(video)
        text = "\n".join((caption, *tags, suggested))
        return bool(self._wanted.search(text)) and not self._excluded.search(text)

    def close(self) -> None:
        pass


def _pattern(keywords: Iterable[str]) -> re.Pattern[str]:
    choices = []
    for keyword in map(fold, keywords):
        stem = re.sub(r"(?<=..[^s])s$", "", keyword)
        choice = "[ _-]?".join(map(re.escape, stem.split()))
        inner = len(stem) >= MIN_INNER_CHARS or not stem.isascii()
        choices.append(choice if inner else rf"(?<![a-z]){choice}s?(?![a-z])")
    return re.compile("|".join(choices) or "(?!)")
