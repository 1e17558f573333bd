import json


def test_fetch_feed_works_in_an_empty_folder(tmobile):
    done = tmobile("fetch-feed", "--n", 30)
    videos = [json.loads(line) for line in done.stdout.splitlines()]
    assert len({video["id"] for video in videos}) == 30 and all(video["simulated"] for video in videos)
    assert "SIMULATED" in done.stderr


def test_add_clone_and_list(tmobile, relapse_copy):
    assert "account add" in tmobile("clone", "watch-topic", "copy", status=1).stderr
    tmobile("account", "add", "copy")
    receipt = json.loads(tmobile("clone", "watch-topic", "copy", "--json").stdout)
    assert receipt["accepted"] == sum(receipt["requests"].values()) > 30
    listed = json.loads(tmobile("account", "list", "--json").stdout)
    assert (len(listed), listed[-1]["name"], listed[-1]["state"]) == (15, "copy", "ready")
