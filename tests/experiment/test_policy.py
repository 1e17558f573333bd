import pytest

from tiktok_mobile.experiment.policy import Decision, Rule, decide
from tiktok_mobile.records import Item, Video

ITEM = Item(
    Video("1", hashtags=("Straße",), author_id="7", music_id="8", duration_ms=10_000),
    language="pt-BR",
    region="br",
    handle="Ada",
)


def decision(rules, item=ITEM, on_topic=True, seed="s", place=0, n=1):
    return decide(rules, item, on_topic, skip_ms=1000, seed=seed, place=place, n=n)


@pytest.mark.parametrize(
    ("key", "fits", "misses"),
    [
        ("topic", True, False),
        ("hashtags", ["x", " #STRASSE"], ["stra"]),
        ("creators", [7], [8]),
        ("creators", ["@ADA"], ["ad"]),
        ("sounds", [8], [7]),
        ("language", "pt", "es"),
        ("region", "BR", "PT"),
    ],
)
def test_a_condition_picks_and_the_rest_fall_to_the_next_rule(key, fits, misses):
    picked, passed = (
        [Rule(**{key: value}, watch=2, then=["like"]), Rule(watch=0.5)] for value in (fits, misses)
    )
    assert decision(picked) == Decision(20_000, ("like",), targeted=True)
    assert decision(passed) == Decision(5_000, (), targeted=False)


def test_what_is_unknown_or_no_video_is_skipped():
    assert decision([Rule(topic=False, watch=1), Rule(topic=True, watch=1)], on_topic=None) == Decision(1000)
    for item in None, Item(ITEM.video, "ad"), Item(ITEM.video, "live"):
        assert decision([Rule(watch=1, then=["like"])], item) == Decision(1000)


@pytest.mark.parametrize(("duration_ms", "watch_ms"), [(600_000, 480_000), (0, 20_000)])
def test_a_length_is_capped_before_it_is_multiplied(duration_ms, watch_ms):
    assert decision([Rule(watch=4)], Item(Video("1", duration_ms=duration_ms))).watch_ms == watch_ms


@pytest.mark.parametrize(
    ("share", "n", "count"), [(0.1, 250, 25), (0.04, 250, 10), (0.02, 10, 1), (0, 10, 0)]
)
def test_random_picks_an_exact_number_of_places_from_the_seed(share, n, count):
    def picks(seed):
        return [at for at in range(n) if decision([Rule(random=share)], seed=seed, place=at, n=n).targeted]

    assert len(picks("a")) == count
    assert (picks("a") != picks("b")) == bool(count)
