import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.web_items import START, response, video_id, web_item
from tiktok_mobile.errors import DecodeError
from tiktok_mobile.records import Video
from tiktok_mobile.traffic import web


def parse(item):
    return web.parse_item(json.dumps(item).encode())


def test_a_response_becomes_video_records():
    words = {"video_suggest_words_struct": [{"words": [{"word": "leek soup"}]}]}
    mention = {"type": 0, "hashtagName": "", "userId": "5"}
    entry = web_item(1, videoSuggestWordsList=words, textLanguage="fr", contents=[{"textExtra": []}])
    entry["textExtra"].append(mention)
    page = web.parse_page(response([entry]))
    assert (page.at_ms, page.source, page.bad_items) == (START * 1000, "feed", 0)
    assert page.items[0].video == Video(
        *(video_id(1), "Clip 1", ("soup",), ("leek soup",), "6800000000000000001", "Maker No 1"),
        *("Write to maker@example.org", "501", 12_000, 1001, 10, False),
    )
    assert (page.items[0].share_count, page.items[0].comment_count, page.items[0].language) == (3, 2, "fr")


def test_kinds():
    live = {"id": "", "containerType": 2, "liveRoomInfo": {"roomID": "9"}}
    entries = [web_item(1), web_item(2, isAd=True), web_item(3, imagePost={"images": []}), live]
    items = web.parse_page(response(entries)).items
    assert [item.kind for item in items] == ["video", "ad", "photo", "live"]
    assert items[3].video.id == "9"


def test_a_bad_entry_costs_only_itself():
    page = web.parse_page(response([web_item(1), {"desc": "no id"}, 7, web_item(2, stats=[]), web_item(3)]))
    assert ([item.video.id for item in page.items], page.bad_items) == ([video_id(1), video_id(3)], 3)


def test_nulls_numbers_and_quoted_counts():
    entry = web_item(1, id=int(video_id(1)), desc=None, music=None, textExtra=None)
    video = parse(entry | {"stats": {"playCount": -5}, "statsV2": {"playCount": "2400000000"}}).video
    assert (video.id, video.hashtags, video.play_count) == (video_id(1), (), 2_400_000_000)


def test_half_an_emoji_is_replaced_and_the_rest_kept():
    page = web.parse_page(response([web_item(1, desc="\U0001f35c \\ud83d cut \ud83d")]))
    assert page.items[0].video.description == "\U0001f35c \\ud83d cut \ufffd"


@pytest.mark.parametrize(
    "body", [{"item_list": [web_item(1)]}, {"data": [{"type": 4}, {"type": 1, "item": web_item(1)}]}]
)
def test_search_responses(body):
    page = web.parse_page(json.dumps(body | {"has_more": 0}).encode(), "search")
    assert ([item.video.id for item in page.items], page.has_more) == ([video_id(1)], False)


def test_embedded_batches():
    scope = {"webapp.updated-items": [web_item(1)], "webapp.app-context": {"region": "DE"}}
    script = '<html><script id="{}" type="application/json">{}</script></html>'
    html = script.format("__UNIVERSAL_DATA_FOR_REHYDRATION__", json.dumps({"__DEFAULT_SCOPE__": scope}))
    page = web.parse_html(html.encode())
    assert (page.items[0].video.id, page.region) == (video_id(1), "DE")
    older = {"ItemModule": {"2": web_item(2, author="maker", authorId="77", nickname="Maker")}}
    video = web.parse_html(script.format("SIGI_STATE", json.dumps(older)).encode()).items[0].video
    assert (video.author_id, video.nickname) == ("77", "Maker")
    assert web.parse_html(b"<html></html>") is None


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("/api/recommend/item_list/?count=9", "feed"),
        ("/foryou?lang=en", "feed"),
        ("/de-DE/", "feed"),
        ("", "feed"),
        ("/api/search/general/full/?keyword=foryou", "search"),
        ("/api/post/item_list/", "other"),
        ("/api/preload/item_list/", "other"),
        ("/@foryou", "other"),
        ("/explore", "other"),
    ],
)
def test_source_of(path, source):
    assert web.source_of("https://www.tiktok.com" + path) == source


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{}", b'{"itemList": [', b'{"statusCode": 10201}', b'{"x":' + b"[" * 10**6]
)
def test_other_bodies_are_refused(body):
    with pytest.raises(DecodeError):
        web.parse_page(body)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "duration"]), inner),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(sorted(web_item(1))), values)
def test_any_value_gives_an_item_or_is_counted(key, value):
    try:
        page = web.parse_page(response([web_item(1) | {key: value}]))
    except DecodeError:
        assert any(word in json.dumps(value) for word in ("NaN", "Infinity"))
    else:
        assert len(page.items) + page.bad_items == 1
