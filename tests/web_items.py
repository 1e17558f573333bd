"""Invented items and files in the website's shapes."""

import json
from datetime import UTC, datetime

START = 1_750_000_000


def video_id(number):
    return str(7_400_000_000_000_000_000 + number)


def web_item(number, tags=("soup",), **changes):
    return {
        "id": video_id(number),
        "desc": f"Clip {number}",
        "author": {
            "id": str(6_800_000_000_000_000_000 + number % 50),
            "uniqueId": f"maker.{number % 50}",
            "nickname": f"Maker No {number % 50}",
            "signature": "Write to maker@example.org",
        },
        "music": {"id": str(500 + number % 20), "playUrl": "https://cdn.example/a"},
        "video": {"duration": 12},
        "stats": {"playCount": 1000 + number, "diggCount": 10, "shareCount": 3, "commentCount": 2},
        "textExtra": [{"type": 1, "hashtagName": tag} for tag in tags],
    } | changes


def response(items, seconds=START):
    return json.dumps({"extra": {"now": seconds * 1000}, "hasMore": True, "itemList": items}).encode()


def write_visit(root, account, visit, items, user=1, day=None, size=5):
    """One run's folder in KInIT's layout."""
    folder = root / account.rpartition("-")[0] / account / str(visit)
    (folder / "responses").mkdir(parents=True, exist_ok=True)
    for start in range(0, len(items), size):
        seconds = START + 86_400 * (day or visit) + 60 * start
        name = f"{user}_{datetime.fromtimestamp(seconds, UTC):%Y%m%d-%H%M%S}.json"
        (folder / "responses" / name).write_bytes(response(items[start : start + size], seconds))
    return folder
