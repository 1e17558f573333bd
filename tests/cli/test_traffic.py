import json

from tests.recordings import SOURCE, recorded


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


def test_redact_overwrites_nothing(tmobile):
    assert json.loads(tmobile("redact", SOURCE, "--out", "shared.flows", "--json").stdout)["flows"] == len(
        recorded()
    )
    assert "already exists" in tmobile("redact", "shared.flows", "--out", "shared.flows", status=1).stderr
