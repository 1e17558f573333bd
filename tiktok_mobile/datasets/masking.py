"""What a bundle hides: who the creators are, and all that identifies the study's accounts, devices and people."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tiktok_mobile.records import Account, Experiment, Item

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_MENTION = re.compile(r"@([\w.]*\w)")
_LONG_NUMBER = re.compile(r"\d{8,}")
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|\?[\w-]+=\S*")
_MIN_NAME = 4
"""A shorter name is found by chance in other words."""


class Masker:
    """Its key is never stored, so a pseudonym can't be traced by trying known ids."""

    def __init__(self, accounts: Iterable[Account], experiments: Iterable[Experiment]) -> None:
        self._key = secrets.token_bytes(32)
        self._private = {
            value for each in accounts for value in (*each.identity.values(), each.device) if value
        }
        self._creators: set[str] = set()
        self._names: set[str] = set()
        self.named = {name for each in experiments for name in _listed_creators(each.design)}
        """The creators that a design lists are its treatment, and part of its hash, so they stay."""
        self._kept = set(self.named)

    def alias(self, prefix: str, value: str) -> str:
        digest = hashlib.blake2b(value.encode(), key=self._key, digest_size=8).hexdigest()
        return f"{prefix}_{digest}" if value else ""

    def creator(self, value: str) -> str:
        """An id or an @name."""
        return value if value.lower() in self._kept else self.alias("creator", value.lower())

    def item(self, item: Item) -> Item:
        video = item.video
        if video.author_id in self._kept or item.handle.lower() in self._kept:
            self._kept |= {video.author_id, item.handle.lower()} - {""}
        names = [name for name in (video.nickname, item.handle) if len(name) >= _MIN_NAME]
        self._creators.add(video.author_id)
        self._names.update(names)
        alias = self.creator(video.author_id)
        masked = replace(
            video,
            author_id=alias,
            nickname=alias,
            signature="",
            description=self._text(video.description, names),
            suggested_words=tuple(self._text(words, names) for words in video.suggested_words),
        )
        return replace(item, video=masked, handle=self.creator(item.handle))

    def note(self, text: str) -> str:
        """Free text of the study's own, such as an event's detail. Items must have been masked first."""
        text = _URL_SECRETS.sub("", text)
        if len(home := str(Path.home())) > 1:
            text = text.replace(home, "~")
        for value in sorted(self._private, key=len, reverse=True):
            if value in text:
                text = re.sub(rf"(?<![\w-]){re.escape(value)}(?![\w-])", "[removed]", text)
        return _LONG_NUMBER.sub(lambda it: self.creator(it[0]) if it[0] in self._creators else it[0], text)

    def screen_text(self, text: str) -> str:
        """A note that may quote the screen, and so any creator's name."""
        return self._text(self.note(text), self._names if text else ())

    def _text(self, text: str, names: Iterable[str]) -> str:
        if "@" in text:
            text = _MENTION.sub(lambda it: f"@{self.creator(it[1])}", _ADDRESS.sub("[address]", text))
        for name in sorted((name for name in names if name in text), key=len, reverse=True):
            text = re.sub(rf"(?<![\w#@]){re.escape(name)}(?!\w)", "[creator]", text)
        return text


def _listed_creators(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            is_list = (
                key == "creators" and isinstance(inner, list) and all(isinstance(it, str) for it in inner)
            )
            yield from map(str.lower, inner) if is_list else _listed_creators(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _listed_creators(inner)
