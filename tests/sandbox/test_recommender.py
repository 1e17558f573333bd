from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Item, Signal, Video
from tiktok_mobile.sandbox.catalogue import Catalogue, load_catalogue
from tiktok_mobile.sandbox.recommender import Recommender
from tiktok_mobile.sandbox.worlds import WORLDS, load_world

OWN = load_catalogue()
COOKING = OWN.items[:40]
KINDS = ["watch", "not_interested", "like", "unlike", "follow", "unfollow", "play", "finish"]


def account(world="paper", seed="a", catalogue=OWN):
    return Recommender(WORLDS[world], catalogue, seed)


def signal(kind, item, ms=60_000, source="feed"):
    return Signal(kind, item.video.id, "stats", source, duration_ms=ms, author_id=item.video.author_id)


signals = st.builds(
    signal,
    st.sampled_from(KINDS),
    st.integers(0, len(OWN.items) - 1).map(OWN.items.__getitem__) | st.sampled_from(COOKING[:2]),
    st.none() | st.integers(-5, 2**40),
    st.sampled_from(["feed", "search"]),
)


def taught(history, world="paper"):
    recommender = account(world)
    for each in history:
        recommender.learn(each)
    return recommender


@settings(max_examples=30)
@given(st.lists(signals, max_size=30))
def test_any_history_replays_to_the_same_pages_and_serving_teaches_nothing(history):
    one, other = taught(history), taught(history)
    shares = one.shares()
    assert one.page(16) == other.page(16)
    assert one.shares() == shares
    assert sum(shares.values()) == pytest.approx(1)
    assert min(shares.values()) > 0
    assert taught(history, "deaf").page(16, "de", "DE") == account("deaf").page(16)


def test_accounts_differ():
    assert account(seed="a").shares() != account(seed="b").shares()


def test_unknown_videos_and_creators_are_ignored():
    assert taught([signal(kind, OWN.ads[0]) for kind in KINDS]).page(8) == account().page(8)


def test_a_topic_repeats_only_once_it_is_used_up_and_then_not_soon():
    items = [Item(Video(str(number))) for number in range(60)]
    served = account(catalogue=Catalogue({"all": items}, [1], [])).page(300)
    assert len(set(served[:60])) == 60
    assert all(len(set(served[start : start + 20])) == 20 for start in range(280))
    assert len(set(account().page(800))) == 800


def test_a_mark_counts_the_same_before_or_after_its_viewing():
    skips = [signal("watch", item, 1000) for item in OWN.items[-20:]]
    pair = [signal("watch", COOKING[0]), signal("not_interested", COOKING[0])]
    shares = taught(skips + pair).shares()
    assert shares == taught(skips + pair[::-1]).shares()
    assert shares["cooking"] < account().shares()["cooking"] / 4


@pytest.mark.parametrize(("do", "undo"), [("like", "unlike"), ("follow", "unfollow")])
def test_likes_and_follows_count_once_and_can_be_taken_back(do, undo):
    done, undone = ([signal(kind, item) for item in COOKING[:5]] for kind in (do, undo))
    assert taught(done).page(100) == taught(done * 2).page(100) != account().page(100)
    assert taught(undone + done * 2 + undone).page(100) == account().page(100)


@pytest.mark.parametrize(("query", "topic"), [("Fitness", "fitness"), ("sports betting", "betting")])
def test_search_pages_through_the_topic(query, topic):
    recommender = account()
    results = [item for offset in range(0, 30, 10) for item in recommender.search(query, offset, 10)]
    assert results == recommender.search(query, 0, 30)
    assert Counter(OWN.topics[OWN.topic[OWN.positions[item.video.id]]] for item in results) == {topic: 30}


def test_an_unknown_world_lists_the_known():
    assert load_world(" Paper") is WORLDS["paper"]
    with pytest.raises(InputError, match="Choose one of: paper, deaf, sticky"):
        load_world("papr")


def test_a_stray_mark_fades_with_unmarked_skips():
    history = [signal("not_interested", COOKING[0]), *(signal("watch", item, 1000) for item in COOKING[1:20])]
    assert taught(history).shares() == pytest.approx(account().shares(), rel=0.01)
