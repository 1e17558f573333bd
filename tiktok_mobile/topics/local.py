"""The default back end: two small sentence models on the CPU, with nothing trained for a topic."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import lru_cache
from itertools import chain

import numpy as np

from tiktok_mobile.records import Label, Video
from tiktok_mobile.topics.encoder import GRAPH_VERSION, Array, Encoder
from tiktok_mobile.topics.models import ENGLISH, MULTILINGUAL, derived
from tiktok_mobile.topics.nearness import Groups, Nearness, likeness
from tiktok_mobile.topics.subjects import Contrast, Subject
from tiktok_mobile.topics.text import Dictionary, distinct, emoji_names, fields, fold, latin, words
from tiktok_mobile.topics.topic import Topic, digest

VERSION = 2
"""Raise it with any change that can alter an answer."""

# Evidence is counted in the units of `Nearness`.
THRESHOLD = 4.1
CLOSE_CALL = 1.5
SECOND_OPINION_WEIGHT = 0.4
WORDS_WEIGHT = 0.4
TRANSLATION = 0.8
"""The likeness from which two words are taken to mean the same."""

STRONGEST_WORDS = 3
MAX_WORDS = 100
CACHED_WORDS = 50_000
THREADS = 2


def _embed_once(encoder: Encoder, fixed: Iterable[str]) -> dict[str, Array]:
    phrases = distinct(fixed)
    name = f"{encoder.model.name}-{GRAPH_VERSION}-{digest(phrases)}.f32"
    saved = derived(name, lambda: np.array([encoder.embed(phrase) for phrase in phrases]).tobytes())
    return dict(zip(phrases, np.fromfile(saved, np.float32).reshape(len(phrases), -1), strict=True))


def _likeness(encoder: Encoder, topic: Topic, subjects: Sequence[Subject]) -> dict[Subject, float]:
    """How near the keywords are to each subject's phrases, or the first to a name that it translates."""
    keywords = [encoder.embed(fold(keyword)) for keyword in topic.keywords]
    phrases = _embed_once(encoder, chain(*(it.phrases for it in subjects)))
    names = _embed_once(encoder, chain(*(it.names for it in subjects)))
    origin = np.mean(list(phrases.values()), axis=0)

    def near(subject: Subject) -> float:
        name = max(likeness(keywords[:1], [names[it]], origin) for it in subject.names)
        theme = likeness(keywords, [phrases[it] for it in subject.phrases], origin)
        return max(name, theme) if name > TRANSLATION else theme

    return {it: near(it) for it in subjects}


class Reader:
    """One model's evidence: a text's meaning as a whole, and that of its strongest words."""

    def __init__(
        self,
        encoder: Encoder,
        legible: Callable[[str], str],
        subjects: Sequence[Subject],
        own: Groups,
        rivals: Groups,
    ) -> None:
        """`legible` keeps the part of a text that this model can read."""
        self._encoder, self._legible = encoder, legible
        embedded = _embed_once(encoder, filter(legible, chain(*(it.phrases for it in subjects))))
        embedded |= {
            it: encoder.embed(it) for it in chain(*own, *rivals) if it not in embedded and legible(it)
        }
        self._whole = Nearness(embedded, own, rivals)
        skimmed = Nearness({phrase: encoder.skim(phrase) for phrase in embedded}, own, rivals)
        self._word = lru_cache(CACHED_WORDS)(lambda word: skimmed(encoder.skim(word)))

    def evidence(self, text: str, terms: Sequence[str]) -> float:
        strongest = heapq.nlargest(STRONGEST_WORDS, map(self._word, distinct(map(self._legible, terms))))
        whole = self._whole(self._encoder.embed(self._legible(text)))
        return whole + WORDS_WEIGHT * sum(strongest) / STRONGEST_WORDS


class LocalClassifier:
    def __init__(self, topic: Topic, subjects: Sequence[Subject]) -> None:
        self._encoders = english, multilingual = Encoder(ENGLISH), Encoder(MULTILINGUAL)
        contrast = Contrast(topic, subjects, _likeness(multilingual, topic, subjects))
        method = digest((ENGLISH, MULTILINGUAL, list(map(astuple, subjects))))
        self.key = "+".join((f"local/{VERSION}/{method}/{topic.key}", *(it.name for it in contrast.adopted)))
        self._lexicon = contrast.lexicon
        own, rivals = contrast.own, contrast.rivals
        self._multilingual = Reader(multilingual, str, subjects, own, rivals)

        vocabulary = (english.folder / ENGLISH.tokenizer).read_text(encoding="utf-8").split()
        self._dictionary = Dictionary([*vocabulary, *words(" ".join(chain(*(it.names for it in subjects))))])
        # Given phrases in another language, the English model would find that language, not the topic.
        given = len(own) - len(contrast.adopted)
        in_english = [*filter(self._is_english, own[:given]), *own[given:]]
        self._english = Reader(english, latin, subjects, in_english, rivals) if in_english else None

        self._dictionary.learn(words(" ".join(chain(*own, *rivals, *(it.giveaways for it in subjects)))))
        self._dictionary.favour(words(" ".join(chain(*own))))
        self._split = lru_cache(CACHED_WORDS)(self._dictionary.split)

    def _is_english(self, phrases: Sequence[str]) -> bool:
        text = " ".join(map(self._dictionary.split, words(" ".join(phrases))))
        return bool(latin(text)) and not self._dictionary.is_foreign(text)

    def classify(self, videos: Sequence[Video]) -> list[Label]:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(self._label, videos))

    def _label(self, video: Video) -> Label:
        score = round(1 / (1 + math.exp(THRESHOLD - self._evidence(video))), 3)
        return Label(score >= 0.5, score)

    def _evidence(self, video: Video) -> float:
        caption, tags, suggested, author = fields(video)
        tags = tuple(" ".join(map(self._split, tag.split())) for tag in tags)
        pictured = emoji_names(caption)[:3]
        # With nothing else to go on, a biography that says something stands in for the caption.
        if not (tags or suggested or pictured or words(caption)) and len(words(author)) > 2:
            caption, author = author, ""
        # Each field is cut, so that none crowds the others out of what the model reads.
        parts = (", ".join(tags)[:120], suggested[:60], caption[:200], ", ".join(pictured))
        text = ". ".join(filter(None, parts))
        mentions = self._lexicon.evidence(tags, f"{suggested}. {caption}", author)
        if mentions == -math.inf or not words(text):
            return 0.0
        prose = [word for word in words(f"{suggested} {caption}")[:MAX_WORDS] if len(word) > 2]
        terms = (*tags, *pictured, *prose)

        if self._english is None or not latin(text):
            return mentions + self._multilingual.evidence(text, terms)
        first = mentions + self._english.evidence(text, terms)
        foreign = self._dictionary.is_foreign(text)
        if first > THRESHOLD + CLOSE_CALL or (first < THRESHOLD - CLOSE_CALL and not foreign):
            return first
        second = mentions + self._multilingual.evidence(text, terms)
        # Names and slang look foreign too, and the English model knows more of those.
        return max(first, second) if foreign else first + SECOND_OPINION_WEIGHT * (second - first)

    def close(self) -> None:
        for encoder in self._encoders:
            encoder.close()
