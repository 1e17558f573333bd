"""The one place that reads and writes tables: CSV, Excel and JSON Lines, as people save them."""

from tiktok_mobile.tables.cells import parse_id, parse_yes_no, safe_cell
from tiktok_mobile.tables.rows import STDIN, read_rows, write_csv
from tiktok_mobile.tables.videos import read_videos, to_video

__all__ = [
    "STDIN",
    "parse_id",
    "parse_yes_no",
    "read_rows",
    "read_videos",
    "safe_cell",
    "to_video",
    "write_csv",
]
