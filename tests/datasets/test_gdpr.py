import json
import zipfile

import pytest

from tests.web_items import link, video_id, write_export
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.store import Store

SECRET = "203.0.113.77"
PRIVATE = {"Login History": {"LoginHistoryList": [{"Date": "2024-01-01 00:00:00", "IP": SECRET}]}}
SAVED = {"Favorite Videos": {"FavoriteVideoList": [{"Date": "2024-01-01 00:00:00", "Link": link(8)}]}}
POSTS = {"VideoList": [{"Date": "2024-01-01 00:00:00", "Link": link(9)}]}
FOLLOWING = {"Following": [{"Date": "2024-01-03 00:00:00", "UserName": "Maker.1"}]}
FANS = {"FansList": [{"Date": "2024-01-03 00:00:00", "UserName": "fan"}]}


def watched(key="Link", zone=""):
    newer = {
        "Date": f"2024-01-02 00:00:00{zone}",
        key: f"https://www.tiktok.com/@a/video/{video_id(2)}?lang=en",
    }
    return {"VideoList": [newer, {"Date": f"2024-01-01 00:00:00{zone}", key: link(1)}]}


def liked(date="date", key="link"):
    return {"Like List": {"ItemFavoriteList": [{date: "2024-01-02 00:00:05", key: link(2)}]}}


def text(rows, end="\n"):
    return "".join("".join(f"{key}: {value}{end}" for key, value in row.items()) + end for row in rows)


def text_files(folder, history, key, zone="", end="\n"):
    return {
        f"{folder}/{history}.txt": "\ufeff" + text(watched(key, zone)["VideoList"], end),
        f"{folder}/Like List.txt": text([{"Date": "2024-01-02 00:00:05", key: link(2)}], end).strip(),
        f"{folder}/Following.txt": text([{"Date": "2024-01-03 00:00:00", "Username": "Maker.1"}], end),
        f"{folder}/Favorite Videos.txt": text(POSTS["VideoList"]),
        f"{folder}/Follower.txt": text(FANS["FansList"]),
        f"{folder}/Login History.txt": f"IP: {SECRET}",
    }


OLDEST = {"Video Browsing History": watched("VideoLink"), "Following List": FOLLOWING, "Follower List": FANS}
EARLY = {"Watch History": watched(), "Following": FOLLOWING, "Follower": FANS}
LATER = {
    "Your Activity": {"Watch History": watched(zone=" UTC")} | PRIVATE,
    "Likes and Favorites": liked() | SAVED,
    "Profile And Settings": {"Following": FOLLOWING, "Follower": FANS},
}
GENERATIONS = {
    "2021": {
        "user_data.json": {
            "Activity": OLDEST | liked("Date", "VideoLink") | SAVED | PRIVATE,
            "Video": {"Videos": POSTS},
        }
    },
    "2025": {"user_data_tiktok.json": {"Your Activity": EARLY | liked() | SAVED, "Post": {"Posts": POSTS}}},
    "later": {"user_data_tiktok.json": LATER},
    "txt 2021": text_files("Activity", "Video Browsing History", "Video Link"),
    "txt 2024": text_files("TikTok/Activity", "Browsing History", "Link", end="\r\n"),
    "txt 2026": text_files("TikTok/Your Activity", "Watch History", "Link", " UTC"),
}


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize("generation", GENERATIONS)
def test_each_generation(tmp_path, study, exported, generation, unpacked):
    with zipfile.ZipFile(path := tmp_path / "ann.zip", "w") as archive:
        for name, content in GENERATIONS[generation].items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
        if unpacked:
            archive.extractall(path := tmp_path / "ann")
    outcome = import_data(path, study)
    assert (outcome.accounts, outcome.bad, outcome.simulated) == (["ann"], [], False)
    assert [(row["id"], row["served_at"].isoformat()) for row in exported()] == [
        (video_id(day), f"2024-01-0{day}T00:00:00+00:00") for day in (1, 2)
    ]
    with Store(study) as store:
        rows = store.db.rows("SELECT kind, target FROM exported WHERE kind != 'watch' ORDER BY kind")
    assert rows == [("follow", "maker.1"), ("like", video_id(2))]
    assert not any(SECRET.encode() in file.read_bytes() for file in study.iterdir())


@pytest.mark.parametrize("empty", [{}, None, {"ItemFavoriteList": None}, {"ItemFavoriteList": []}])
def test_empty_sections(tmp_path, study, empty):
    (path := tmp_path / "a.json").write_text(json.dumps({"Activity": {"Like List": empty} | OLDEST}))
    outcome = import_data(path, study)
    assert (outcome.items, outcome.bad) == (2, [])


def test_bad_rows_are_named(tmp_path, study):
    rows = [
        *watched()["VideoList"],
        {"Date": "01/02/2024", "Link": link(3)},
        {"Date": "2024-01-01", "Link": ""},
        5,
    ]
    (path := tmp_path / "a.json").write_text(json.dumps({"Activity": {"Watch History": {"VideoList": rows}}}))
    outcome = import_data(path, study)
    assert [bad.where for bad in outcome.bad] == [f"a.json, watch history, row {row}" for row in (3, 4, 5)]
    assert outcome.items == 2


@pytest.mark.parametrize("export_first", [False, True])
def test_an_export_adds_no_items_to_a_logged_account(tmp_path, feeds, study, exported, export_first):
    paths = [feeds, write_export(tmp_path / "9-control.json", [100, 77777])]
    for path in reversed(paths) if export_first else paths:
        import_data(path, study)
    assert len(exported()) == 160
    with Store(study) as store:
        assert [each.name for each in store.experiments()] == ["kinit"]
        assert store.db.rows("SELECT account, count(*) FROM exported") == [("9-control", 2)]
