import json

from google.protobuf.message_factory import GetMessageClass
from typer.testing import CliRunner

from tests.wire.truth import DEX, original, pool_of
from tiktok_mobile.cli import app
from tiktok_mobile.profile import load_profile
from tiktok_mobile.traffic.codec import Codec


def wire(name, *options):
    result = CliRunner().invoke(
        app, ["wire", str(DEX / f"{name}.dex"), *map(str, options)], catch_exceptions=False
    )
    assert result.exit_code == 0
    return result.stdout


def test_against_the_shipped_schema_names_matches_and_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = wire("feed-stripped", "--out", "out", "--against", "proto")
    assert "tiktok.FeedResponse = X.Response" in printed
    assert "tiktok.FeedRequest = X.Request" in printed
    assert "moved tiktok.FeedResponse.aweme_list: 5 -> 7" in printed
    assert "retyped tiktok.Statistics.play_count: int64 -> uint64" in printed


def test_against_an_earlier_result_in_the_same_folder(tmp_path):
    wire("java4-plain", "--out", tmp_path)
    result = json.loads(wire("kotlin4-scrambled", "--out", tmp_path, "--against", tmp_path, "--json"))
    assert sorted(result["files"]) == sorted(path.name for path in tmp_path.iterdir())
    assert len(result["against"]["matches"]) == result["messages"] == 12
    assert result["against"]["changes"] == []


def test_a_profile_that_points_at_a_recovered_schema_decodes_that_releases_feed(tmp_path):
    wire("feed-stripped", "--out", tmp_path / "schema")
    (tmp_path / "release.toml").write_text(
        'extends = "tiktok"\n[schema]\npath = "schema"\n'
        'feed_request = "X.Request"\nfeed_response = "X.Response"'
    )
    response = GetMessageClass(pool_of(original("feed")).FindMessageTypeByName("release.Response"))
    post = {
        "aweme_id": "71",
        "desc": "Soup",
        "author": {"uid": "9"},
        "text_extra": [{"type": 1, "hashtag_name": "soup"}],
    }
    body = response(has_more=1, banner="new", aweme_list=[post]).SerializeToString()

    (item,) = Codec(load_profile(tmp_path / "release.toml")).decode_body(body).page.items
    assert (item.video.id, item.video.description, item.video.hashtags) == ("71", "Soup", ("soup",))
