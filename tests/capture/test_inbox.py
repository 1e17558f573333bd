import pytest

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import SystemClock
from tiktok_mobile.errors import NeedsPerson
from tiktok_mobile.records import Account, Item, Page, Signal, Video
from tiktok_mobile.store import Store
from tiktok_mobile.traffic.codec import Decoded, Refusal
from tiktok_mobile.viewer import Sighting

CAPTIONS = {"1": "first", "2": "", "3": "", "4": "last"}


@pytest.fixture
def store(tmp_path):
    with Store.open_or_create(tmp_path, simulated=True) as opened:
        opened.save_account(Account("a"))
        yield opened


@pytest.fixture
def inbox(store):
    made = Inbox(store, "a", SystemClock())
    made.add_page(Page("p", "feed", tuple(Item(Video(*pair)) for pair in CAPTIONS.items())), "page")
    return made


def see(inbox, caption, at_ms, after=None):
    served = inbox.find(lambda it: it.item.video.description == caption, after)
    inbox.record(Sighting(served, "video", at_ms), "feed")
    return served


def play(inbox, video, at_ms, channel="stats"):
    inbox.add_signals([Signal("play", video, channel, at_ms=at_ms)], f"{video} {channel}")


def shown(store):
    return store.db.rows(
        "SELECT video_id, source FROM shown LEFT JOIN served ON served.id = served ORDER BY at_ms"
    )


def test_order_breaks_a_tie_unless_the_traffic_has(inbox):
    first = see(inbox, "first", 0)
    assert inbox.find(lambda it: not it.item.video.description, first).item.video.id == "2"
    play(inbox, "3", 1000)
    assert see(inbox, "", 1000, first).item.video.id == "3"


def test_a_video_that_flashed_by_is_recorded_once_and_apart(inbox, store):
    see(inbox, "last", 20_000, see(inbox, "first", 0))
    for channel in ("stats", "app_log"):
        play(inbox, "3", 19_000, channel)
    assert (inbox.reconcile("other"), inbox.reconcile("other")) == (1, 0)
    assert shown(store) == [("1", "feed"), ("3", "other"), ("4", "feed")]


@pytest.mark.parametrize("caption", ["a translation that fits nothing", ""])
def test_late_traffic_fills_a_gap_and_corrects_a_look_alike(inbox, store, caption):
    see(inbox, caption, 10_000, see(inbox, "first", 0))
    play(inbox, "3", 10_400)
    assert inbox.reconcile("other") == 0
    assert shown(store) == [("1", "feed"), ("3", "feed")]


def test_unshown_items_outlast_a_restart(inbox, store):
    see(inbox, "first", 0)
    again = Inbox(store, "a", SystemClock())
    assert see(again, "first", 1) is None
    assert see(again, "last", 2).item.video.id == "4"


def test_a_refused_report_confirms_nothing_and_may_pause(inbox, store):
    inbox.receive(
        Decoded(
            "f", "stats", 0, signals=[Signal("play", "1", "stats")], refusal=Refusal("HTTP 429", "rate_limit")
        )
    )
    assert store.signals("a") == []
    with pytest.raises(NeedsPerson, match="rate limit"):
        inbox.check()
