"""The back end that needs no model: a keyword in the hashtags or the text."""

import re
from collections.abc import Sequence

from tiktok_mobile.records import Label, Video
from tiktok_mobile.topics.topic import Topic


class KeywordClassifier:
    def __init__(self, topic: Topic) -> None:
        self.key = f"keywords/1/{topic.key}"
        phrases = (
            r"\W*".join(map(re.escape, k.casefold().removesuffix("s").split())) for k in topic.keywords
        )
        self._wanted = re.compile("|".join(phrases))

    def classify(self, videos: Sequence[Video]) -> list[Label]:
        texts = (" ".join((v.description, *v.hashtags, *v.suggested_words)).casefold() for v in videos)
        return [Label(found := bool(self._wanted.search(text)), float(found)) for text in texts]

    def close(self) -> None:
        pass
