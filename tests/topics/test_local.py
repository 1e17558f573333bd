"""These run the real models, which are downloaded on first use."""

import socket
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiktok_mobile.records import Video
from tiktok_mobile.topics import ClassifierSettings, Topic, load_topic, open_classifier

COOKING = [
    Video("1", "Whisk the eggs and fold in the cheese"),
    Video("2", "so good #onepotpastadinner #fyp"),
    Video("3", "Cómo hacer una tortilla de patatas jugosa con cebolla"),
    Video("4", "Простой рецепт пирога с яблоками"),
    Video("5", "finally", suggested_words=("banana bread recipe",)),
    Video("6", "#fyp", nickname="Mo", signature="Easy recipes and baking every day"),
]
OTHER = [
    Video("7"),
    Video("8", "😂😂 #fyp #viral"),
    Video("9", "bro got cooked #fortnite #gaming #xbox"),
    Video("10", "Сегодня в парламенте обсуждали выборы"),
    Video("11", "Our wedding dance #bride #wedding", signature="chef"),
]


@pytest.fixture(scope="module")
def cooking():
    with closing(open_classifier(load_topic("cooking"), ClassifierSettings())) as classifier:
        yield classifier


def answers(topic, *captions):
    with closing(open_classifier(topic, ClassifierSettings())) as classifier:
        return [label.on_topic for label in classifier.classify([Video("1", text) for text in captions])]


@pytest.mark.parametrize("video", COOKING + OTHER, ids=lambda video: video.id)
def test_it_reads_meaning_in_every_field_and_other_languages(cooking, video):
    assert cooking.classify([video])[0].on_topic is (video in COOKING)


def test_a_label_does_not_depend_on_its_batch(cooking):
    alone = [cooking.classify([video])[0] for video in COOKING + OTHER]
    assert cooking.classify((COOKING + OTHER)[::-1] * 4) == alone[::-1] * 4


@settings(max_examples=40)
@given(st.text(st.characters(exclude_categories=())), st.lists(st.text(max_size=9), max_size=3))
def test_any_text_gets_a_score(cooking, text, tags):
    (label,) = cooking.classify([Video("1", text * 50, tuple(tags), tuple(tags), signature=text)])
    assert 0 <= label.score <= 1
    assert label.on_topic is (label.score >= 0.5)


def test_a_new_topic_needs_only_keywords_and_no_network(cooking, monkeypatch):
    monkeypatch.delattr(socket, "getaddrinfo")
    topic = Topic(name="bees", keywords="beekeeping, bees, honey", exclusions="spelling bee")
    captions = (
        "Found the queen in the new hive",
        "mis abejas hacen miel",
        "The spelling bee final",
        "Leg day",
    )
    assert answers(topic, *captions) == [True, True, False, False]


def test_a_remedy_is_fitness_only_if_it_is_for_health():
    captions = (
        "Ginger and honey stop a cough and soothe a sore throat #naturalremedy #homeremedies",
        "Rice water for long and shiny hair #naturalremedy #haircare #hairgrowth",
    )
    assert answers(load_topic("fitness"), *captions) == [True, False]


def test_examples_widen_a_topic():
    caption = "Making my own candles"
    topic = Topic(name="bees", keywords="beekeeping, bees", examples=["Pouring wax candles at home"])
    assert answers(topic, caption) + answers(topic.model_copy(update={"examples": ()}), caption) == [
        True,
        False,
    ]


def test_keywords_in_another_language_find_the_topic_and_not_the_language():
    topic = Topic(name="Politik", keywords="Politik, Wahl, Bundestag")
    assert answers(topic, "The senate votes on the president's bill", "Das ist so lustig") == [True, False]


@pytest.mark.parametrize(
    ("keywords", "adopted"),
    [("fútbol, liga", ["football"]), ("videojuegos", ["gaming"]), ("fortnite", []), ("guitar, chords", [])],
)
def test_a_translation_takes_on_its_subject_and_a_part_of_one_does_not(keywords, adopted):
    with closing(open_classifier(Topic(name="t", keywords=keywords), ClassifierSettings())) as classifier:
        assert classifier.key.split("+")[1:] == adopted


def test_without_the_model_the_message_names_the_offline_choice(tmobile, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "videos.csv").write_text("id,description\n1,soup")
    done = tmobile("classify", "videos.csv", "--topic", "cooking", status=1)
    assert "--classifier keywords" in done.stderr
    assert not done.stdout
