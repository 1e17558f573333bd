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


def items(start, stop, **changes):
    return [web_item(number, **changes) for number in range(start, stop)]


def write_interaction(folder, action, number, seconds=START * 2):
    (folder / "interactions").mkdir(exist_ok=True)
    entry = {"action_type": action, "video_id": video_id(number), "user_id": 1, "timestamp": seconds + 0.5}
    (folder / "interactions" / f"{action}_{number}.json").write_text(json.dumps(entry))


def zeeschuimer(item, seconds=START, path="/api/recommend/item_list/?count=9", page="/foryou"):
    return {
        "nav_index": "1:2:3",
        "item_id": item["id"],
        "timestamp_collected": seconds * 1000,
        "source_platform": "tiktok.com",
        "source_platform_url": f"https://www.tiktok.com{page}",
        "source_url": f"https://www.tiktok.com{path}",
        "data": item,
    }


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def link(number):
    return f"https://www.tiktokv.com/share/video/{video_id(number)}/"


def write_export(path, watched=(), liked=(), followed=(), **extra):
    """A GDPR export of early 2025, newest first."""
    history = [
        {"Date": f"2026-03-01 10:{at // 60:02}:{at % 60:02}", "Link": link(n)} for at, n in enumerate(watched)
    ]
    sections = {
        "Watch History": {"VideoList": history[::-1]},
        "Like List": {"ItemFavoriteList": [{"date": "2026-03-01 11:00:00", "link": link(n)} for n in liked]},
        "Following": {"Following": [{"Date": "2026-03-01 11:00:00", "UserName": name} for name in followed]},
    }
    path.write_text(json.dumps({"Your Activity": sections} | extra))
    return path
