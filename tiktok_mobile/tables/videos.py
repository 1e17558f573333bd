"""Video records in a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Video
from tiktok_mobile.tables.cells import (
    parse_count,
    parse_hashtags,
    parse_id,
    parse_list,
    parse_text,
    parse_yes_no,
)
from tiktok_mobile.tables.rows import Row, read_rows

_CAPTIONS = ("caption", "desc", "video_description", "text")  # what other tools call the description
_FIELDS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("id", "author_id", "music_id"), parse_id),
    **dict.fromkeys(("description", "nickname", "signature"), parse_text),
    **dict.fromkeys(("duration_ms", "play_count", "like_count"), parse_count),
    "hashtags": parse_hashtags,
    "suggested_words": parse_list,
    "is_ad": parse_yes_no,
}


def read_videos(path: Path | str) -> list[Video]:
    videos, ignored = [], set[str]()
    for row in read_rows(Path(path)):
        videos.append(to_video(row))
        ignored |= row.cells.keys() - _FIELDS.keys()
    if ignored and not any(
        it.description or it.hashtags or it.suggested_words or it.signature for it in videos
    ):
        raise InputError(
            f"No video in {path} has any text. If the captions are under one of {sorted(ignored)!r:.200}, "
            "rename that column to description."
        )
    return videos


def to_video(row: Row) -> Video:
    """The video record in a row. Other columns are ignored."""
    if "id" not in row.cells:
        raise row.error("the record has no id. Give each video one.")
    if "description" not in row.cells and (other := next((it for it in _CAPTIONS if it in row.cells), None)):
        row = Row(row.path, row.line, row.cells | {"description": row.cells[other]})
    return Video(**{name: row.get(name, parse) for name, parse in _FIELDS.items() if name in row.cells})
