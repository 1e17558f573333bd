"""The default back end: two small sentence models on the CPU, with nothing trained for a topic."""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from tiktok_mobile.records import Label, Video
from tiktok_mobile.topics.encoder import GRAPH_VERSION, Encoder
from tiktok_mobile.topics.models import ENGLISH, MULTILINGUAL, derived
from tiktok_mobile.topics.nearness import Nearness
from tiktok_mobile.topics.subjects import Contrast, Subjects
from tiktok_mobile.topics.text import Dictionary, distinct, emoji_names, fields, fold, latin, words
from tiktok_mobile.topics.topic import Topic, digest

VERSION = 1
"""Raise it with any change that can alter an answer."""

# Evidence is counted in the units of `Nearness`.
THRESHOLD = 3.9
CLOSE_CALL = 1.5
SECOND_OPINION_WEIGHT = 0.4
WORDS_WEIGHT = 0.5
OWN_MENTION, RIVAL_MENTION, AUTHOR_MENTION = 0.3, -0.5, 1.0

STRONGEST_WORDS = 3
MAX_WORDS = 100
CACHED_WORDS = 50_000


class Reader:
    """One model's evidence: a text's meaning as a whole, and that of its strongest words."""

    def __init__(
        self, encoder: Encoder, legible: Callable[[str], str], contrast: Contrast, subjects: Subjects
    ) -> None:
        """`legible` keeps the part of a text that this model can read."""
        self._encoder, self._legible = encoder, legible
        common = distinct(phrase for group in subjects.values() for phrase in group if legible(phrase))
        name = f"{encoder.model.name}-{GRAPH_VERSION}-{digest(common)}.f32"
        saved = derived(name, lambda: np.array([encoder.embed(phrase) for phrase in common]).tobytes())
        embedded = dict(zip(common, np.fromfile(saved, np.float32).reshape(len(common), -1), strict=True))
        for group in (*contrast.own, *contrast.rivals):
            embedded |= {p: encoder.embed(p) for p in group if p not in embedded and legible(p)}
        self._whole = Nearness(embedded, contrast.own, contrast.rivals)
        skimmed = Nearness({p: encoder.skim(p) for p in embedded}, contrast.own, contrast.rivals)
        self._word = lru_cache(CACHED_WORDS)(lambda word: skimmed(encoder.skim(word)))

    def evidence(self, text: str, terms: Sequence[str]) -> float:
        strongest = heapq.nlargest(STRONGEST_WORDS, map(self._word, distinct(map(self._legible, terms))))
        whole = self._whole(self._encoder.embed(self._legible(text)))
        return whole + WORDS_WEIGHT * sum(strongest) / STRONGEST_WORDS


class LocalClassifier:
    def __init__(self, topic: Topic, subjects: Subjects) -> None:
        self.key = f"local/{VERSION}/{digest((ENGLISH, MULTILINGUAL, subjects))}/{topic.key}"
        self._encoders = english, multilingual = Encoder(ENGLISH), Encoder(MULTILINGUAL)
        self._contrast = Contrast(topic, subjects)
        vocabulary = (english.folder / ENGLISH.tokenizer).read_text(encoding="utf-8").split()
        phrases = " ".join(p for group in (*self._contrast.own, *self._contrast.rivals) for p in group)
        self._dictionary = Dictionary(
            [w for w in (*vocabulary, *words(phrases)) if w.isascii() and w.isalpha()]
        )
        self._split = lru_cache(CACHED_WORDS)(self._dictionary.split)
        self._multilingual = Reader(multilingual, str, self._contrast, subjects)
        self._english = None
        if not self._is_foreign(fold(" ".join(topic.keywords))):
            self._english = Reader(english, latin, self._contrast, subjects)

    def classify(self, videos: Sequence[Video]) -> list[Label]:
        scores = (round(1 / (1 + math.exp(THRESHOLD - self._evidence(video))), 3) for video in videos)
        return [Label(score >= 0.5, score) for score in scores]

    def _evidence(self, video: Video) -> float:
        caption, tags, suggested, author = fields(video)
        tags = tuple(" ".join(map(self._split, tag.split())) for tag in tags)
        pictured = emoji_names(caption)[:3]
        if not (tags or suggested or pictured or words(caption)):
            caption, author = author, ""
        # Each field is cut, so that none crowds the others out of what the model reads.
        parts = (", ".join(tags)[:120], suggested[:60], caption[:200], ", ".join(pictured))
        text = ". ".join(filter(None, parts))
        found = self._contrast.mentions(" ".join((*tags, suggested, caption)))
        if found.excluded or not words(text):
            return 0.0
        mentions = (
            OWN_MENTION * min(found.own, 3)
            + RIVAL_MENTION * min(found.rival, 3)
            + AUTHOR_MENTION * min(self._contrast.mentions(author).own, 2)
        )
        prose = [word for word in words(f"{suggested} {caption}")[:MAX_WORDS] if len(word) > 2]
        terms = (*tags, *pictured, *prose)

        if self._english is None or len(latin(text)) <= len(text) / 2:
            return mentions + self._multilingual.evidence(text, terms)
        first = mentions + self._english.evidence(text, terms)
        foreign = self._is_foreign(text)
        if not foreign and abs(first - THRESHOLD) > CLOSE_CALL:
            return first
        second = mentions + self._multilingual.evidence(text, terms)
        # Names and slang look foreign too, and the English model knows more of those.
        return max(first, second) if foreign else first + SECOND_OPINION_WEIGHT * (second - first)

    def _is_foreign(self, text: str) -> bool:
        """Whether most of its letters are in words that the English model doesn't know."""
        found = [word for word in words(text) if len(word) > 2 or not word.isascii()]
        return sum(len(word) for word in found if word not in self._dictionary) > sum(map(len, found)) / 2

    def close(self) -> None:
        for encoder in self._encoders:
            encoder.close()
