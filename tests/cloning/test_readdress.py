from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.recordings import FRESH, SOURCE, exchange, recorded
from tiktok_mobile.cloning.readdress import Readdresser
from tiktok_mobile.cloning.recording import learn_identity, read_history
from tiktok_mobile.cloning.timeline import Timeline
from tiktok_mobile.errors import StudyError
from tiktok_mobile.traffic.body import entries, pairs
from tiktok_mobile.traffic.exchange import Response
from tiktok_mobile.traffic.substitution import Substitution
from tiktok_mobile.traffic.times import date_ms

START = 4_000_000_000_000


@pytest.fixture(scope="module")
def identities(codec):
    return learn_identity(codec, recorded(SOURCE)), learn_identity(codec, recorded(FRESH))


@pytest.fixture(scope="module")
def replay(codec, identities):
    """Each step of the history, and what it becomes."""
    steps = read_history(codec, recorded(SOURCE)).steps
    timeline, readdresser = (
        Timeline([it.at_ms for it in steps], START, 500, False),
        Readdresser(codec, *identities),
    )
    return [
        (it, readdresser.rewrite(it.request, it.endpoint, partial(timeline.move, n)))
        for n, it in enumerate(steps)
    ]


def signals(codec, request, endpoint):
    return codec.signals(request, endpoint, codec.open(request, endpoint), START)


def test_nothing_of_the_source_leaves(codec, identities, replay):
    source, destination = ({value for values in it.values.values() for value in values} for it in identities)
    sent = b"".join(repr((new.url, new.headers)).encode() + codec.unpack(new)[0] for _, new in replay)
    found = Substitution(dict.fromkeys(source | destination, "")).find(sent)
    assert len(source) > 10 and not found & source
    assert set(identities[1].lasting().values()) <= found
    assert b"gorgon" not in sent.lower()


def test_for_you_alone_is_kept_whole(codec, replay):
    everything = [signal for it in recorded(SOURCE) for signal in codec.decode(it).signals]
    assert {it.source for it in everything} == {"feed", "search"} and "like" in {it.kind for it in everything}
    expected = [replace(it, at_ms=0) for it in everything if it.source == "feed" and it.kind != "like"]
    assert [
        replace(it, at_ms=0) for step, new in replay for it in signals(codec, new, step.endpoint)
    ] == expected


def test_unknown_fields_and_packing_survive(codec, replay):
    assert all(codec.unpack(step.request)[1] == codec.unpack(new)[1] for step, new in replay)
    feeds = [new.body for step, new in replay if step.endpoint == "feed"]
    assert feeds and all(b"kept as it is" in body for body in feeds)


def test_times_fall_within_the_replay_and_dates_keep_their_zone(codec, replay):
    for position, (step, new) in enumerate(replay):
        assert all(START <= it.at_ms <= START + 500 * position for it in signals(codec, new, step.endpoint))
        for event in entries(codec.open(new, step.endpoint).value, "event_v3"):
            assert abs(date_ms(event["datetime"]) + 5 * 3_600_000 - event["local_time_ms"]) <= 2000


def test_an_identifier_that_the_destination_lacks_stops_the_clone(codec, identities):
    odd = exchange("/aweme/v1/aweme/stats/?fp=only-the-source-has-this", b"item_id=1")
    source = learn_identity(codec, [odd])
    with pytest.raises(StudyError, match="still carry the source's fp"):
        Readdresser(codec, source, identities[1]).rewrite(odd.request, "stats")


def test_a_search_videos_time_doesnt_ride_along_and_a_refusal_isnt_history(codec):
    path = "/aweme/v1/aweme/stats/"
    history = read_history(
        codec,
        [
            exchange(path, b"item_id=1&enter_from=search_result"),
            exchange(path, b"item_id=2&enter_from=homepage_hot&pre_item_id=1&pre_item_playtime=9000"),
            exchange(path, b"item_id=3&enter_from=homepage_hot", Response(status=429)),
        ],
    )
    assert [pairs(it.request.body.decode()) for it in history.steps] == [
        {"item_id": "2", "enter_from": "homepage_hot"}
    ]


@given(
    st.lists(st.integers(0, 10**7), min_size=1, max_size=20), st.lists(st.integers(-10, 10**8)), st.booleans()
)
def test_a_timeline_keeps_order_and_pace_and_never_runs_ahead(recorded_ms, moments, recorded_pace):
    timeline = Timeline(recorded_ms, START, 500, recorded_pace)
    assert all(
        later - earlier >= 500 for earlier, later in zip(timeline.due_ms, timeline.due_ms[1:], strict=False)
    )
    for position, due_ms in enumerate(timeline.due_ms):
        moved = [timeline.move(position, at_ms) for at_ms in sorted(moments)]
        assert moved == sorted(moved) and all(START <= at_ms <= due_ms for at_ms in moved)


def test_the_recorded_pace_is_a_plain_shift():
    timeline = Timeline([10_000, 40_000, 45_000], START, 500, True)
    assert (timeline.due_ms, timeline.move(2, 12_345)) == (
        [START, START + 30_000, START + 35_000],
        START + 2345,
    )
