import gzip
import re
from collections import Counter

import msgspec
import pytest

from tiktok_mobile.errors import InputError
from tiktok_mobile.sandbox.catalogue import load_catalogue
from tiktok_mobile.sandbox.catalogue_own import invent_videos
from tiktok_mobile.tables import write_csv

OWN = load_catalogue()


def write(tmp_path, records):
    path = tmp_path / "videos.jsonl.gz"
    path.write_bytes(gzip.compress(b"\n".join(map(msgspec.json.encode, records))))
    return path


def records(count, start=0, **fields):
    return [{"id": str(start + number), **fields} for number in range(count)]


def sizes(catalogue):
    return dict(zip(catalogue.topics, catalogue.sizes, strict=True))


def test_our_own_is_the_same_every_time_and_has_real_looking_ids():
    assert [item for items in invent_videos().values() for item in items] == OWN.items
    videos = [item.video for item in [*OWN.items, *OWN.ads]]
    assert len({video.id for video in videos}) == len(videos) > 2900
    assert all(re.fullmatch(r"\d{19}", key) for v in videos for key in (v.id, v.author_id, v.music_id))


def test_our_own_has_the_awkward_cases():
    captions = Counter(item.video.description for item in OWN.items)
    assert captions[""] > 10
    assert captions["wait for it"] > 1
    assert len(captions) > 2500
    assert {"de", "fr", "es", "ro", "uk"} < set(OWN.language)
    assert any(item.kind == "photo" for item in OWN.items)
    assert any(item.video.duration_ms > 120_000 for item in OWN.items)
    near_misses = {
        OWN.topics[topic]
        for topic, item in zip(OWN.topic, OWN.items, strict=True)
        if "recipe" in item.video.description
    }
    assert near_misses == {"cooking", "money"}


def test_a_file_is_filed_by_category_with_small_topics_together(tmp_path):
    rows = [
        *records(40, category="Cooking"),
        *records(15, 100, category="a"),
        *records(15, 200, category="b"),
    ]
    catalogue = load_catalogue(write(tmp_path, [*rows, *rows[:5], {"id": "9999", "is_ad": True}]))
    assert sizes(catalogue) == {"cooking": 40, "other": 30}
    assert catalogue.shares.tolist() == pytest.approx([4 / 7, 3 / 7])
    assert [(ad.video.id, ad.kind) for ad in catalogue.ads] == [("9999", "ad")]


def test_a_few_leftovers_join_the_largest_topic(tmp_path):
    catalogue = load_catalogue(write(tmp_path, [*records(60, category="cars"), *records(2, 100)]))
    assert sizes(catalogue) == {"cars": 62}
    assert catalogue.ads


def test_without_categories_words_and_hashtags_decide(tmp_path):
    path = tmp_path / "videos.csv"
    kinds = [("My easy RECIPE", ""), ("", "fyp, knitting"), ("hello", "")]
    write_csv(path, ["id", "description", "hashtags"], [(n, *kinds[n % 3]) for n in range(1, 76)])
    assert sizes(load_catalogue(path)) == {"cooking": 25, "knitting": 25, "other": 25}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "has 0 different videos"),
        (records(10) * 9, "has 10 different"),
        ([{"description": "x"}], "no id"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load_catalogue(write(tmp_path, rows))


@pytest.mark.parametrize("place", [{"language": "German"}, {"region": "Germany"}])
def test_a_place_that_no_scenario_could_match_is_refused(tmp_path, place):
    with pytest.raises(InputError, match=f"line 1:\n  {next(iter(place))}: give a"):
        load_catalogue(write(tmp_path, records(50, **place)))
