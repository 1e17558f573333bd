import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.android.screen import Screen
from tiktok_mobile.profile import load_profile
from tiktok_mobile.records import Item, Video
from tiktok_mobile.sandbox.widgets import Widget, dump

SELECTORS = load_profile().selectors_for("en")


def screen(caption, creator="Ann", *others):
    return Screen(dump("app", [Widget(creator, id="title"), Widget(caption, id="desc"), *others]), SELECTORS)


@given(st.text(), st.text(), st.integers(0, 40))
def test_any_caption_is_recognised_whole_or_cut(caption, creator, length):
    item = Item(Video("1", caption, nickname=creator))
    assert screen(caption, creator).shows(item)
    assert len(caption) <= length or screen(f"{caption[:length]}...more", creator).shows(item)


@pytest.mark.parametrize(
    ("caption", "creator"), [("pasta", "Ann"), ("pasta night", "Bob"), ("", "Ann"), ("pizza…", "Ann")]
)
def test_another_video_is_not(caption, creator):
    assert not screen(caption, creator).shows(Item(Video("1", "pasta night", nickname="Ann")))


@pytest.mark.parametrize("text", ["Skip", "Sponsored", "Tap to watch LIVE", "Verify to continue"])
def test_a_creators_text_never_passes_for_a_control(text):
    seen = screen(text, text)
    assert (seen.kind, seen.find(SELECTORS.dismiss), seen.find(SELECTORS.challenge)) == ("video", None, None)


def test_a_neighbour_off_the_screen_is_ignored():
    xml = dump("app", [Widget("before", id="desc"), Widget("now", id="desc")]).replace('"true"', '"false"', 1)
    assert Screen(xml, SELECTORS).caption == "now"
