from tiktok_mobile.experiment.measure import Measure
from tiktok_mobile.records import Feed, Impression, Item, Video


def by(creator, targeted=False, **fields):
    return Impression(Item(Video("1", author_id=creator), **fields), 0, targeted=targeted)


def labels(measure, *feeds):
    feeds = [Feed(0, 1, 1, "role", account, 0, "done", shown) for account, shown in feeds]
    return [[each.on_topic for each in feed.shown] for feed in measure.label(feeds)]


def test_a_picked_creator_counts_from_then_on_and_for_that_account_only():
    assert labels(
        Measure(name="x", picked_creators=True),
        ("a", [by("1"), by("1", True), by("1"), by("", True), by("")]),
        ("b", [by("1")]),
        ("a", [by("1"), by("2")]),
    ) == [[False, False, True, False, False], [False], [True, False]]


def test_gaps_ads_and_videos_without_a_region_are_unknown():
    shown = [
        by("1", region="de"),
        by("1", region="US"),
        by("1"),
        by("1", region="DE", kind="ad"),
        Impression(None, 0),
    ]
    assert labels(Measure(name="x", region="de"), ("a", shown)) == [[True, False, None, None, None]]
