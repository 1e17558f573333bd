"""Zeeschuimer's lines, each an envelope around an item, and 4CAT's, each an item around an envelope."""

import re
from collections import Counter
from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from tiktok_mobile.datasets.members import Member
from tiktok_mobile.datasets.model import Dataset, Outcome, Visit
from tiktok_mobile.errors import DecodeError
from tiktok_mobile.records import Page
from tiktok_mobile.store.imports import ImportedPage
from tiktok_mobile.traffic.exchange import is_simulated
from tiktok_mobile.traffic.web import decode_json, parse_item, source_of, viewer_of

_MARKS = re.compile(rb'"(?:__import_meta|source_platform|timestamp_collected)"\s*:')


class _Envelope(Struct):
    timestamp_collected: Annotated[float, Meta(ge=1e11, lt=1e14)] | None = None  # milliseconds
    source_platform: str | None = None
    source_platform_url: str | None = None
    source_url: str | None = None


class _Line(_Envelope):
    data: Raw = Raw()
    meta: _Envelope | None = field(default=None, name="__import_meta")


def is_ndjson(start: bytes) -> bool:
    return bool(_MARKS.search(start))


def read_ndjson(member: Member, outcome: Outcome) -> Dataset:
    dataset, pages = Dataset("zeeschuimer", []), []
    seen: Counter[str] = Counter()
    for number, text in member.lines():
        if text.isspace():
            continue
        try:
            line = decode_json(text, _Line)
            envelope = line.meta or line
            url = envelope.source_url or envelope.source_platform_url or ""
            if "tiktok" not in (envelope.source_platform or "tiktok").lower() or source_of(url) != "feed":
                outcome.left_out["items from other pages than For You"] += 1
                continue
            item = parse_item(text if line.meta else line.data or b"{}")
            if envelope.timestamp_collected is None:
                raise DecodeError("it has no timestamp_collected")
        except DecodeError as error:
            outcome.add_bad(f"{member.label}, line {number}", error)
            continue
        at_ms, viewer = round(envelope.timestamp_collected), viewer_of(url)
        # Line numbers and the browser's own ids differ between two exports of the same records.
        seen[key := f"{at_ms}/{item.video.id}"] += 1
        page = Page("", "feed", (item,), at_ms, region=viewer.region)
        pages.append(ImportedPage(f"{key}/{seen[key]}", page, at_ms, f"line {number}", viewer.user))
        dataset.simulated |= is_simulated(url)
        if line.meta:
            dataset.format = "4cat"
    dataset.visits = [Visit(pages=pages)]
    return dataset
