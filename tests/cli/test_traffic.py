import json

from tests.datasets.test_recordings import FEED, write_har
from tests.recordings import SOURCE, recorded
from tests.web_items import items, response, video_id


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_decode_a_capture_a_cut_one_and_one_body(tmobile, tmp_path):
    videos = lines(tmobile("decode", SOURCE))
    assert len(videos) > 16 and all(video["simulated"] for video in videos)

    (tmp_path / "cut").write_bytes(SOURCE.read_bytes()[: SOURCE.stat().st_size // 2])
    cut = tmobile("decode", "cut", status=1)
    assert "cut off" in cut.stderr and lines(cut) == videos[: len(lines(cut))] != []

    (tmp_path / "body").write_bytes(next(it.response.body for it in recorded() if "/feed/" in it.request.url))
    assert lines(tmobile("decode", "body"))[0] | {"simulated": True} == videos[0]


def test_events_without_the_dictionary_give_the_rest_and_the_fix(tmobile):
    done = tmobile("decode", SOURCE, "--events", "--profile", "tiktok", status=1)
    assert "tmobile profile dictionary" in done.stderr
    assert {"play", "watch", "not_interested"} <= {event["kind"] for event in lines(done)}


def test_the_websites_videos_are_decoded_and_the_rest_is_refused(tmobile, tmp_path):
    write_har(tmp_path / "web.har", (FEED, response(items(0, 2))))
    (tmp_path / "body").write_text(json.dumps({"itemList": items(0, 2), "status_msg": ""}))
    for name in ("web.har", "body"):
        assert [video["id"] for video in lines(tmobile("decode", name))] == [video_id(0), video_id(1)]
    for command in (["decode", "--events"], ["redact"]):
        assert "not the website's" in tmobile(*command, "web.har", status=1).stderr
    assert not (tmp_path / "web.redacted.flows").exists()


def test_redact_overwrites_nothing(tmobile):
    assert json.loads(tmobile("redact", SOURCE, "--out", "shared.flows", "--json").stdout)["flows"] == len(
        recorded()
    )
    assert "already exists" in tmobile("redact", "shared.flows", "--out", "shared.flows", status=1).stderr
