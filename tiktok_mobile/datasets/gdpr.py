"""TikTok's data exports, JSON or TXT. Only watched videos, likes and follows are decoded."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Raw

from tiktok_mobile.datasets.members import MAX_DOCUMENT_BYTES, Member
from tiktok_mobile.datasets.model import Dataset, Outcome, Visit
from tiktok_mobile.errors import DecodeError, InputError
from tiktok_mobile.records import Item, Page, Video
from tiktok_mobile.store.imports import HISTORY, Exported, ImportedPage
from tiktok_mobile.traffic.exchange import is_simulated
from tiktok_mobile.traffic.web import decode_json

Kind = Literal["watch", "like", "follow"]
Rows = Iterator[tuple[Kind, str, Any]]
"""Each row's kind, where it stands, and its fields."""

PARENTS = ("activity", "your activity", "likes and favorites", "profile and settings")
_SECTIONS: dict[str, Kind] = {
    "video browsing history": "watch",
    "browsing history": "watch",
    "watch history": "watch",
    "like list": "like",
    "following list": "follow",
    "following": "follow",
}
"""A section's key in JSON, and its file's name in TXT."""
_LISTS: dict[Kind, str] = {"watch": "videolist", "like": "itemfavoritelist", "follow": "following"}

_VIDEO = re.compile(r"/(?:video|photo|v)/([0-9]{1,20})\b")
_FIELD = re.compile(r"\s*([A-Za-z ]{1,30}):+\s*(.*)")


def is_text_section(member: Member) -> bool:
    return member.place.suffix.lower() == ".txt" and member.place.stem.lower() in _SECTIONS


def read_json(member: Member, outcome: Outcome) -> Dataset | None:
    """None if the file is JSON of another kind."""
    try:
        top = _keys(member.read(MAX_DOCUMENT_BYTES))
    except DecodeError as error:
        raise InputError(f"Can't read {member.label}: {error}. Copy or download it again.") from None
    if not top.keys() & {*PARENTS, "profile"}:
        return None
    dataset = _dataset(_json_rows(member, top, outcome), outcome)
    dataset.simulated |= bytes(top.get("simulated", b"")) == b"true"
    return dataset


def read_text(members: Sequence[Member], outcome: Outcome) -> Dataset:
    return _dataset((row for member in members for row in _text_rows(member)), outcome)


def _keys(data: bytes | Raw) -> dict[str, Raw]:
    """An object's keys in lower case, with their values still undecoded. An empty section has many forms."""
    found = decode_json(data, dict[str, Raw] | list[Raw] | str | None)
    return {key.lower(): value for key, value in found.items()} if isinstance(found, dict) else {}


def _json_rows(member: Member, top: dict[str, Raw], outcome: Outcome) -> Rows:
    for parent in filter(top.__contains__, PARENTS):
        try:
            sections = _keys(top[parent])
        except DecodeError as error:
            outcome.add_bad(f"{member.label}, {parent}", error)
            continue
        for name in filter(sections.__contains__, _SECTIONS):
            kind, where = _SECTIONS[name], f"{member.label}, {name}"
            try:
                rows = decode_json(_keys(sections[name]).get(_LISTS[kind], b"null"), list[Any] | None)
            except DecodeError as error:
                outcome.add_bad(where, error)
                continue
            yield from ((kind, f"{where}, row {number}", row) for number, row in enumerate(rows or (), 1))


def _text_rows(member: Member) -> Rows:
    kind = _SECTIONS[member.place.stem.lower()]
    row: dict[str, str] = {}
    where = ""
    for number, raw in member.lines():
        if b"\0" in raw:
            raise InputError(f"{member.label} is not UTF-8 text. Import the export as TikTok gave it.")
        line = raw.decode("utf-8-sig", errors="replace").strip()
        field = _FIELD.match(line)
        if row and (not line or (field and field[1] in row)):
            yield kind, where, row
            row = {}
        if field:  # an empty section holds a sentence and no field
            where = where if row else f"{member.label}, line {number}"
            row[field[1]] = field[2]
    if row:
        yield kind, where, row


def _dataset(rows: Rows, outcome: Outcome) -> Dataset:
    dataset, entries = Dataset("gdpr", [], "app"), []
    for kind, where, row in rows:
        named = row.items() if isinstance(row, dict) else ()
        fields = {key.lower().replace(" ", ""): str(value or "").strip() for key, value in named}
        link = fields.get("link") or fields.get("videolink", "")
        try:
            target = _creator(fields) if kind == "follow" else _video(link)
            entries.append(Exported(kind, target, _time(fields.get("date", ""))))
        except DecodeError as error:
            outcome.add_bad(where, error)
        dataset.simulated |= is_simulated(link)
    dataset.exported = entries
    dataset.visits = [Visit(role=HISTORY, pages=list(_history([it for it in entries if it.kind == "watch"])))]
    return dataset


def _creator(fields: dict[str, str]) -> str:
    if not (name := fields.get("username", "").removeprefix("@").lower()):
        raise DecodeError("it has no UserName")
    return name


def _video(link: str) -> str:
    if not (match := _VIDEO.search(link)):
        raise DecodeError(f"its link names no video: {link!r:.80}")
    return match[1]


def _time(text: str) -> int:
    try:
        when = datetime.fromisoformat(text.removesuffix("UTC").strip())
    except ValueError:
        raise DecodeError(f"its date is {text!r:.40}, not YYYY-MM-DD HH:MM:SS") from None
    return round(when.replace(tzinfo=when.tzinfo or UTC).timestamp() * 1000)


def _history(watched: Sequence[Exported]) -> Iterable[ImportedPage]:
    """An export doesn't say where a video was watched, so its source is `other`."""
    newest_first = watched and watched[0].at_ms >= watched[-1].at_ms
    seen: Counter[Exported] = Counter()
    for entry in sorted(reversed(watched) if newest_first else watched, key=lambda it: it.at_ms):
        seen[entry] += 1
        page = Page("", "other", (Item(Video(entry.target)),), entry.at_ms)
        yield ImportedPage(f"watched/{entry.at_ms}/{entry.target}/{seen[entry]}", page, entry.at_ms, "")
