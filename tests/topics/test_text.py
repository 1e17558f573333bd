import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.records import Video
from tiktok_mobile.topics import Topic, load_topic
from tiktok_mobile.topics.keywords import KeywordClassifier
from tiktok_mobile.topics.subjects import Contrast, common_subjects
from tiktok_mobile.topics.text import Dictionary, emoji_names, fields

GAMING = "gaming, video games, gamer"
DICTIONARY = Dictionary(["in", "din", "idea", "easy", "dinner"])


def test_fields_keep_the_subject_and_drop_the_rest():
    caption = "Replying to @sam 𝐒𝐨𝐮𝐩 https://a.invalid #FYP#BookTok #chefsoftiktok"
    video = Video("1", caption, ("booktok", "foryoupage"), ("Stew", "Stew"), nickname="Jo", signature="Chef")
    assert fields(video) == ("soup", ("book", "chefs"), "stew", "jo chef")
    assert emoji_names("😂🍳🍳❤️👍🏽") == ("cooking",)


def test_a_hashtag_is_split_into_the_likeliest_words():
    assert DICTIONARY.split("easydinnerideas") == "easy dinner ideas"
    assert DICTIONARY.split("zorbleasy") == "zorbl easy"


@given(st.text("dinerasyé", max_size=30))
def test_splitting_loses_no_letter(run):
    assert DICTIONARY.split(run).replace(" ", "") == run


def test_the_longest_phrase_decides_whose_mention_it_is():
    contrast = Contrast(load_topic("fitness"), common_subjects(), {})
    assert contrast.mentions("funny workouts for your health") == (2, 0, 0)
    assert contrast.mentions("mental health and anxiety") == (0, 2, 0)


def test_a_narrow_topic_neither_takes_on_its_parent_nor_is_opposed_by_it():
    contrast = Contrast(load_topic("minecraft", "minecraft"), common_subjects(), {GAMING: 0.5})
    assert any("fortnite" in group for group in contrast.rivals)
    assert contrast.own == [["minecraft"]]
    assert contrast.mentions("minecraft gameplay on xbox") == (1, 0, 0)


@pytest.mark.parametrize(("likeness", "mentions"), [(0.1, (0, 1, 0)), (0.5, (0, 0, 0)), (0.75, (1, 0, 0))])
def test_a_subject_in_other_words_is_set_aside_or_adopted(likeness, mentions):
    contrast = Contrast(load_topic("Spiele", "Computerspiele"), common_subjects(), {GAMING: likeness})
    assert contrast.mentions("fortnite") == mentions


def test_an_exclusion_takes_a_subject_back_out():
    topic = Topic(name="beauty", keywords=["beauty"], exclusions=["nails"])
    assert Contrast(topic, common_subjects(), {}).mentions("lipstick, manicure, nails") == (1, 1, 1)


def test_keywords_match_inside_hashtags_unless_short_or_excluded():
    topic = Topic(name="art", keywords="art, oil paintings, c++", exclusions="nail")
    captions = {
        "#myoilpaintingtips": True,
        "Fine ARTS": True,
        "c++": True,
        "party": False,
        "nail art": False,
        "": False,
    }
    labels = KeywordClassifier(topic).classify([Video("1", caption) for caption in captions])
    assert [label.on_topic for label in labels] == list(captions.values())
