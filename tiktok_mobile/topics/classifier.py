"""The interface that every back end has, and the choice among them."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field, HttpUrl

from tiktok_mobile.files import validate
from tiktok_mobile.records import Label, Video
from tiktok_mobile.topics.topic import Topic


class ClassifierSettings(BaseModel):
    """The `[classifier]` table of a study's tmobile.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    backend: Literal["local", "keywords", "openai"] = "local"
    url: HttpUrl = HttpUrl("https://api.openai.com/v1")
    """This and the rest are for `openai`, whose key comes from the variable OPENAI_API_KEY."""
    model: str = Field("gpt-3.5-turbo", min_length=1)
    concurrency: int = Field(8, ge=1, le=64)
    timeout_seconds: float = Field(20, gt=0, le=600)

    def changed(self, **options: str | None) -> "ClassifierSettings":
        """With a command's options, where they were given."""
        given = {name: value for name, value in options.items() if value is not None}
        return validate(ClassifierSettings, self.model_dump() | given, "the --classifier options")


class Classifier(Protocol):
    key: str
    """Names the method, model, version and topic. It changes whenever the answers could."""

    def classify(self, videos: Sequence[Video]) -> list[Label]:
        """A label for each video, in order. No label depends on the other videos."""

    def close(self) -> None: ...


def without_version(key: str) -> str:
    """The part of a classifier's key that the user chose, topic aside. Only `openai` has settings in it."""
    backend = key.partition("/")[0]
    return key if backend == "openai" else backend


def open_classifier(topic: Topic, settings: ClassifierSettings) -> Classifier:
    """The back end that the settings name, or an error: never another in its place."""
    if settings.backend == "keywords":
        from tiktok_mobile.topics.keywords import KeywordClassifier

        return KeywordClassifier(topic)
    if settings.backend == "openai":
        from tiktok_mobile.topics.chat import ChatClassifier

        return ChatClassifier(topic, settings)
    from tiktok_mobile.topics.local import LocalClassifier
    from tiktok_mobile.topics.subjects import common_subjects

    return LocalClassifier(topic, common_subjects())
