import gzip
import json
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recordings import ALL, SOURCE, codec_for, exchange, recorded
from tiktok_mobile.errors import DecodeError
from tiktok_mobile.profile import load_profile
from tiktok_mobile.records import Item, Video
from tiktok_mobile.sandbox.posts import as_json, as_protobuf
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Response
from tiktok_mobile.traffic.packing import APP_ZSTD, packing_of

FEED, STATS, LOG = "/aweme/v2/feed/", "/aweme/v1/aweme/stats/", "/service/2/app_log/"
INDEPENDENT = Path(__file__).parents[3] / "shared" / "data" / "feed-response.bin"

ids = st.integers(1, 2**63 - 1).map(str)
words = st.lists(st.text(min_size=1), max_size=3).map(tuple)
videos = st.builds(Video, ids, st.text(), words, words, ids, st.text(), st.text(), ids, st.integers(0, 10**7))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                "aweme_list aweme_id data aweme_info author video duration text_extra hashtag_name suggest_words words "  # noqa: SIM905
                "statistics play_count event_v3 event params enter_from group_id status_code aweme_type music".split()
            ),
            inner,
            max_size=4,
        )
    ),
    max_leaves=12,
)


def answered(codec, value, path=FEED):
    return codec.decode(exchange(path, response=Response(body=json.dumps(value).encode())))


@pytest.mark.parametrize("path", ALL, ids=lambda path: path.name)
def test_every_recording_decodes_and_plays_only_what_it_was_served(path):
    decoded = list(map(codec_for(path).decode, recorded(path)))
    assert [it.problem for it in decoded if it.problem] == []
    served = {item.video.id for it in decoded if it.page for item in it.page.items}
    played = {signal.video_id for it in decoded for signal in it.signals if signal.kind == "play"}
    assert played and played <= served


def test_the_three_channels_agree_on_watch_times(codec):
    exchanges = recorded(SOURCE)
    assert {packing_of(it.request) for it in exchanges if LOG in it.request.url} >= {APP_ZSTD, "gzip"}
    signals = [signal for it in exchanges for signal in codec.decode(it).signals if signal.source == "feed"]
    times = {
        channel: {
            (it.video_id, it.duration_ms) for it in signals if (it.kind, it.channel) == ("watch", channel)
        }
        for channel in ("feed", "stats", "app_log")
    }
    assert len(times["feed"]) >= 8
    assert times["feed"] <= times["stats"] <= times["app_log"]
    assert {it.channel for it in signals if it.kind == "not_interested"} == {"dislike", "app_log", "feed"}


@pytest.mark.skipif(
    not INDEPENDENT.exists(), reason="the independently encoded feed isn't beside the checkout"
)
def test_a_feed_from_another_encoder(codec):
    expected = [json.loads(line) for line in INDEPENDENT.with_suffix(".jsonl").read_bytes().splitlines()]
    page = codec.decode_body(INDEPENDENT.read_bytes()).page
    assert json.loads(msgspec.json.encode([item.video for item in page.items])) == expected


@given(videos)
def test_protobuf_and_json_give_the_same_record(codec, video):
    item = Item(video)
    assert codec.decode_body(as_protobuf(item, codec.feed_response)).page.items == (item,)
    assert answered(codec, {"aweme_list": [as_json(item)]}).page.items == (item,)


@pytest.mark.parametrize(
    "shape",
    [
        lambda post: {"aweme_list": [post]},
        lambda post: {"aweme_list": None, "search_item_list": [{"aweme_info": post}]},
        lambda post: {"data": [{"type": 4, "user_list": []}, {"type": 1, "aweme_info": post}]},
    ],
)
def test_each_generation_of_search(codec, shape):
    page = answered(codec, shape({"aweme_id": "7"}), "/aweme/v1/search/item/").page
    assert (page.source, [item.video.id for item in page.items], page.bad_items) == ("search", ["7"], 0)


def test_awkward_posts(codec):
    posts = [
        {
            "aweme_id": "1",
            "desc": "cut \ud83d",
            "author_user_id": 7281986300348026145,
            "duration": 5779,
            "text_extra": [{"type": 0, "hashtag_name": "mention"}, {"type": 1, "hashtag_name": "tag"}],
            "is_ads": True,
            "music": None,
        },
        {"aweme_id": "2", "is_ads": True, "raw_ad_data": "{}"},
        {"aweme_id": "3", "aweme_type": 101},
        {"aweme_id": "4", "aweme_type": 51, "image_post_info": {}},
        None,
    ]
    page = answered(codec, {"aweme_list": posts}).page
    assert page.items[0].video == Video(
        "1", "cut ?", ("tag",), author_id="7281986300348026145", duration_ms=5779
    )
    assert ([item.kind for item in page.items], page.bad_items) == (["video", "ad", "live", "photo"], 1)


@pytest.mark.parametrize(
    ("path", "response", "trouble", "certain"),
    [
        (STATS, Response(body=b'{"status_code": 5}'), None, True),
        (STATS, Response(body=b'{"status_code": 8}'), "logout", True),
        (STATS, Response(body=b""), None, True),
        (STATS, Response(status=429), "rate_limit", True),
        (STATS, Response((("Bdturing-Verify", "1"),), b"{}"), "challenge", True),
        (STATS, Response(status=503), None, False),
        (STATS, Response(body=b"<html>"), None, False),
        (STATS, None, None, False),
        (LOG, Response(body=b'{"message": "error"}'), None, True),
    ],
)
def test_refusals(codec, path, response, trouble, certain):
    refusal = codec.decode(exchange(path, response=response)).refusal
    assert (refusal.trouble, refusal.certain) == (trouble, certain)


def test_a_missing_dictionary_names_its_fix():
    without = Codec(load_profile("tiktok"))
    problems = {without.decode(it).problem for it in recorded(SOURCE)} - {None}
    assert len(problems) == 1 and "tmobile profile dictionary" in problems.pop()


def test_an_encrypted_body_is_named(codec):
    headers = (("Content-Type", "application/octet-stream;tt-data=a"),)
    assert "encrypted" in codec.decode(exchange(LOG, b"tc\x05", headers=headers)).problem


def test_each_kind_of_body_is_recognised_alone(codec):
    for it in recorded(SOURCE):
        whole = codec.decode(it)
        if whole.endpoint in ("feed", "stats", "app_log") and whole.signals:
            assert codec.decode_body(it.request.body).signals == whole.signals
        if whole.page:
            assert codec.decode_body(gzip.compress(it.response.body)).page.items == whole.page.items


@pytest.mark.parametrize("data", [b"hello", b"\x89PNG\r\n", b"{}", b'{"a":' * 100_000, b"[1]"], ids=range(5))
def test_a_body_that_isnt_the_apps(codec, data):
    with pytest.raises(DecodeError, match=r"right file|JSON body"):
        codec.decode_body(data)


@given(json_values, st.sampled_from([FEED, STATS, LOG]))
def test_json_of_any_shape_gives_a_result_that_can_be_stored(codec, value, path):
    body = json.dumps(value).encode()
    decoded = codec.decode(exchange(path, body, Response(body=body)))
    assert msgspec.json.decode(msgspec.json.encode(decoded), type=type(decoded)) == decoded


@settings(max_examples=300)
@given(st.sampled_from(recorded(SOURCE)), st.integers(0, 5000), st.binary(max_size=4), st.integers(0, 4))
def test_damaged_bodies_are_problems_not_crashes(codec, whole, at, noise, lost):
    def damage(message):
        cut = at % (len(message.body) + 1)
        return msgspec.structs.replace(message, body=message.body[:cut] + noise + message.body[cut + lost :])

    damaged = msgspec.structs.replace(whole, request=damage(whole.request), response=damage(whole.response))
    decoded = codec.decode(damaged)
    assert msgspec.json.decode(msgspec.json.encode(decoded), type=type(decoded)) == decoded
    with suppress(DecodeError):
        codec.decode_body(damaged.response.body)
