"""The interface that every back end has, and the choice among them."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict

from tiktok_mobile.records import Label, Video
from tiktok_mobile.topics.topic import Topic


class ClassifierSettings(BaseModel):
    """The `[classifier]` table of a study's tmobile.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    backend: Literal["local", "keywords", "openai"] = "keywords"


class Classifier(Protocol):
    key: str
    """Names the method, model, version and topic. It changes whenever the answers could."""

    def classify(self, videos: Sequence[Video]) -> list[Label]:
        """A label for each video, in order. No label depends on the other videos."""

    def close(self) -> None: ...


def open_classifier(topic: Topic, settings: ClassifierSettings) -> Classifier:
    from tiktok_mobile.topics.keywords import KeywordClassifier

    return KeywordClassifier(topic)
