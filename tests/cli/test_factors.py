import json

import pytest
from typer.testing import CliRunner

from tiktok_mobile.cli import app
from tiktok_mobile.errors import InputError
from tiktok_mobile.sandbox.catalogue import load_catalogue
from tiktok_mobile.store import Store


def experiment(*options):
    result = CliRunner().invoke(app, ["experiment", *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_a_researchers_list_drives_the_likes_and_the_count(tmp_path):
    listed = {item.handle for item in load_catalogue().items if int(item.video.author_id) % 2}
    (tmp_path / "creators.txt").write_text("\n".join(f"@{handle}" for handle in listed))
    options = ["--pairs", 1, "--visits", 2, "--n", 8, "--list", tmp_path / "creators.txt", "--json"]
    report = json.loads(experiment("factors", "--scenario", "s14", "--study", tmp_path / "study", *options))
    with Store(tmp_path / "study") as store:
        feeds = store.experiment().feeds
    assert report["contrasts"][0]["verdict"] == "descriptive"
    assert len(feeds) == 4
    for feed, row in zip(feeds, report["feeds"], strict=True):
        matches = [shown for shown in feed.shown if shown.item.handle in listed]
        liked = [shown for shown in feed.shown if any(action.confirmed for action in shown.actions)]
        assert row["videos"] == 8 > row["on_topic"] == len(matches) > 0
        assert liked == (matches if feed.role == "treated" else [])


def test_a_wrong_client_is_named_before_a_study_is_made(tmp_path):
    with pytest.raises(InputError, match="client: Input should be 'app' or 'web'"):
        experiment("factors", "--scenario", "like-sound", "--client", "ios", "--study", tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_the_list_has_designs_and_scenarios():
    rows = {row["name"]: row for row in json.loads(experiment("list", "--json"))}
    assert (rows["relapse"]["kind"], rows["relapse"]["accounts"]) == ("design", 32)
    assert (rows["S14"]["kind"], rows["S14"]["accounts"]) == ("scenario", 12)
