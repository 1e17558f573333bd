"""A video's text as plain phrases: hashtags split into words, emoji named, boilerplate dropped."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from tiktok_mobile.records import Video

MAX_FIELD_CHARS = 4000
MAX_TAGS = 40
MAX_TAG_CHARS = 40
COMMON_WORD_COST = 7.0

_HASHTAG = re.compile(r"#([^\s#]+)")
_ADDRESS = re.compile(r"https?://\S+|www\.\S+|@\S+|^replying to\b")
# `\w` lacks the vowel signs of South and South-East Asian scripts.
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u109f])+")
_NOT_LATIN = re.compile(r"[^\x20-\u024f\u1e00-\u1eff’]+")
# Tags that ask for reach, and the platform's name, say nothing of the subject.
_REACH = re.compile(
    r"^(?:fy|fy+p.*|f[ou]+r?you.*|(?:go)?viral(?:video|tiktok|post)?s?|trend(?:ing)?(?:video)?|xyz.*|capcut.*"
    r"|parati.*|pourtoi+|f[uü]rdich|explore(?:page)?|duet|stitch|creatorsearchinsights|рек(?:омендации)?)$"
    r"|(?:of|on)?tiktok(?:ers?)?|(?<=...)(?:tok|fyp)$"
)
# Food, animals, vehicles and sport. Faces, hands and hearts tell a mood, not a subject.
_PICTURE = re.compile(
    "[\U0001f32d-\U0001f3fa\U0001f400-\U0001f43e\U0001f680-\U0001f6b5\U0001f93a-\U0001f96f\U0001f980-\U0001f9ae]"
)


class Fields(NamedTuple):
    caption: str
    tags: tuple[str, ...]
    suggested: str
    author: str


def fields(video: Video) -> Fields:
    description = fold(video.description)
    tags = (*map(fold, video.hashtags[:MAX_TAGS]), *_HASHTAG.findall(description)[:MAX_TAGS])
    return Fields(
        caption=_plain(_HASHTAG.sub(" ", description)),
        tags=distinct(" ".join(_REACH.sub("", word) for word in words(tag[:MAX_TAG_CHARS])) for tag in tags),
        suggested=_plain(fold(", ".join(distinct(video.suggested_words)))),
        author=_plain(fold(f"{video.nickname} {video.signature}")),
    )


def fold(text: str) -> str:
    """Lower case, with decorative letters made plain and halves of emoji dropped."""
    return unicodedata.normalize("NFKC", text[:MAX_FIELD_CHARS].encode(errors="ignore").decode()).lower()


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def latin(text: str) -> str:
    """What is in the Latin script, if that holds a word."""
    kept = " ".join(_NOT_LATIN.sub(" ", text).split())
    return kept if _WORD.search(kept) else ""


def emoji_names(text: str) -> tuple[str, ...]:
    return distinct(unicodedata.name(c, "").lower().removesuffix(" face") for c in _PICTURE.findall(text))


def distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, phrases))))


def _plain(text: str) -> str:
    return " ".join(_ADDRESS.sub(" ", text).split())


class Dictionary:
    """English words, each at a cost that grows with its rarity."""

    def __init__(self, ranked: Iterable[str]) -> None:
        self._cost = {"a": COMMON_WORD_COST, "i": COMMON_WORD_COST}
        self._rank = 0
        self.learn(ranked)

    def learn(self, ranked: Iterable[str]) -> None:
        """Add words, given from the commonest to the rarest."""
        for word in ranked:
            if word.isascii() and word.isalpha() and len(word) > 1:
                if len(word) > 2 or self._rank < 300:  # a rare word of two letters would fit anywhere
                    self._cost.setdefault(word, math.log(self._rank + 50) + 2)
                self._rank += 1

    def favour(self, expected: Iterable[str]) -> None:
        """So that, for fitness, #homeworkout isn't "homework out". Short words would be found by chance."""
        self._cost |= {word: COMMON_WORD_COST for word in expected if len(word) > 5 and word in self._cost}

    def __contains__(self, word: str) -> bool:
        return word in self._cost or word.removesuffix("s") in self._cost

    def is_foreign(self, text: str) -> bool:
        """Whether most of its letters are in unknown words."""
        found = [word for word in words(text) if len(word) > 2 or not word.isascii()]
        return sum(len(word) for word in found if word not in self) > sum(map(len, found)) / 2

    def split(self, run: str) -> str:
        """The likeliest words in a run of letters: "easydinnerideas" is "easy dinner ideas"."""
        if run in self or not run.isascii():
            return run
        best = [(0.0, "")]
        for end in range(1, len(run) + 1):
            cost, start = min((best[i][0] + self._price(run[i:end]), i) for i in range(end))
            best.append((cost, f"{best[start][1]} {run[start:end]}"))
        return best[-1][1].lstrip()

    def _price(self, word: str) -> float:
        if word in self._cost:
            return self._cost[word]
        if len(word) > 3 and word in self:
            return self._cost[word[:-1]] + 1
        return 10 + 2.2 * len(word)
