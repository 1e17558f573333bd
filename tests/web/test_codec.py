import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.web_items import response, video_id, web_item
from tiktok_mobile.errors import InputError
from tiktok_mobile.traffic.exchange import Exchange, Request, Response
from tiktok_mobile.web.codec import WebCodec
from tiktok_mobile.web.profile import load_web_profile

CODEC = WebCodec(load_web_profile(simulated=False))
OK = b'{"status_code": 0}'


def decode(path, answer=OK, status=200, body=b""):
    request = Request(body=body, url=f"https://site.invalid{path}")
    return CODEC.decode(Exchange("1", request, Response(body=answer, status=status), 5000))


@pytest.mark.parametrize("path", ["/api/recommend/item_list/?count=9", "/api/preload/item_list/"])
def test_feed_responses_give_their_items(path):
    page = decode(path, response([web_item(1), web_item(2)])).page
    assert (page.source, [it.video.id for it in page.items]) == ("feed", [video_id(1), video_id(2)])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/api/commit/item/digg/?aweme_id=7&type=1", ("like", "7", "")),
        ("/api/commit/item/digg/?aweme_id=7&type=0", ("unlike", "7", "")),
        ("/api/commit/follow/user/?user_id=9&type=0", ("unfollow", "", "9")),
        ("/api/dislike/item/?item_id=7&item_author_id=9", ("not_interested", "7", "")),
    ],
)
def test_actions_are_read_from_the_query(path, expected):
    assert [(it.kind, it.video_id, it.author_id) for it in decode(path).signals] == [expected]


@pytest.mark.parametrize(
    ("path", "answer", "status", "trouble"),
    [
        ("/foryou", b"", 429, "rate_limit"),
        ("/api/recommend/item_list/", b'{"status_code": 8}', 200, "logout"),
        ("/api/recommend/item_list/", b"", 200, None),
        ("/api/commit/item/digg/?aweme_id=7", b"<html>", 200, None),
    ],
)
def test_refusals(path, answer, status, trouble):
    decoded = decode(path, answer, status)
    assert (decoded.refusal.trouble, decoded.page) == (trouble, None)


def test_a_login_is_not_kept():
    assert decode("/login?password=x") is decode("/passport/web/login/") is None


KEYS = st.sampled_from(
    ["events", "event", "params", "group_id", "duration", "local_time_ms", "itemList", "id"]
)
VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.sampled_from(["play_time", "{", "[]", '{"group_id": "1"}', "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)
EVENTS = st.lists(
    st.fixed_dictionaries({"event": VALUES, "params": VALUES, "local_time_ms": VALUES}), max_size=2
)


@given(
    st.sampled_from(["/v1/list", "/api/recommend/item_list/", "/foryou"]),
    st.binary()
    | (VALUES | EVENTS.map(lambda events: [{"events": events}])).map(lambda it: json.dumps(it).encode()),
)
def test_no_body_stops_the_recording(path, body):
    decoded = decode(path, body, body=body)
    assert all(signal.video_id or signal.author_id for signal in decoded.signals)


def test_a_researchers_profile_changes_only_what_it_names(tmp_path):
    (path := tmp_path / "mine.toml").write_text("[selectors]\nmenu = ['.dots']")
    mine, shipped = load_web_profile(False, path), load_web_profile(False)
    assert (mine.selectors.menu, mine.selectors.like) == ((".dots",), shipped.selectors.like)
    assert mine.digest() != shipped.digest()
    assert mine.address(mine.pages.search, query="a&b=#", language="de").endswith("q=a%26b%3D%23&lang=de")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[selectors]\nmenus = []", "selectors.menus"),
        ("[pages]\nfeed = '/{query}'", "pages.feed"),
        ("[pages]\nfeed = '/{'", "pages.feed"),
        ("site = 'example.invalid'", "site"),
        ("selectors = 1", "selectors"),
    ],
)
def test_a_mistake_in_a_profile_is_named(tmp_path, text, named):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine.toml:\n  {named}: "):
        load_web_profile(False, path)
