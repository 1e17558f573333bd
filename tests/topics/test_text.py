import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.records import Video
from tiktok_mobile.topics import Topic, load_topic
from tiktok_mobile.topics.keywords import KeywordClassifier
from tiktok_mobile.topics.mentions import Kind, Lexicon, spelling
from tiktok_mobile.topics.subjects import Contrast, common_subjects
from tiktok_mobile.topics.text import Dictionary, emoji_names, fields

GAMING = next(it for it in common_subjects() if it.name == "gaming")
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


def contrast(topic, gaming=0.0):
    return Contrast(topic, common_subjects(), dict.fromkeys(common_subjects(), 0.0) | {GAMING: gaming})


def test_the_longest_term_decides_whose_mention_it_is():
    find = contrast(load_topic("fitness")).lexicon.find
    assert find("funny workouts for your health") == [Kind.NEUTRAL, Kind.GIVEAWAY, Kind.KEYWORD]
    assert find("mental health and anxiety") == ["mental health"] * 2


def test_a_term_is_found_inside_a_word_only_in_other_scripts():
    lexicon = Lexicon({"art": Kind.KEYWORD, "рецепт": Kind.GIVEAWAY})
    assert lexicon.find("party с рецептами") == [Kind.GIVEAWAY]


@given(
    st.lists(st.text("abs", min_size=2, max_size=4), min_size=1, max_size=3), st.sampled_from(["", " ", "-"])
)
def test_a_term_is_found_however_its_words_are_joined(parts, gap):
    lexicon = Lexicon({spelling(" ".join(parts)): Kind.KEYWORD})
    assert lexicon.find(f"my {gap.join(parts)} too") == [Kind.KEYWORD]


def test_a_keyword_counts_in_a_hashtag_and_a_giveaway_in_a_sentence_too():
    evidence = contrast(load_topic("cooking")).lexicon.evidence
    assert evidence(["cooking"], "", "") > evidence([], "preheat it", "") > 0
    assert evidence([], "bro is cooking", "") == 0 > evidence([], "bro is cooking in fortnite", "")


def test_a_narrow_topic_neither_takes_on_its_parent_nor_is_opposed_by_it():
    narrow = contrast(load_topic("minecraft", "minecraft"), gaming=0.5)
    assert any("fortnite" in group for group in narrow.rivals)
    assert narrow.own == [["minecraft"]]
    assert narrow.lexicon.find("minecraft on xbox") == [Kind.KEYWORD, Kind.NEUTRAL]


@pytest.mark.parametrize(("likeness", "found"), [(0.1, ["gaming"]), (0.5, []), (0.75, [Kind.GIVEAWAY])])
def test_a_subject_in_other_words_is_set_aside_or_adopted(likeness, found):
    assert contrast(load_topic("Spiele", "Computerspiele"), likeness).lexicon.find("fortnite") == found


def test_an_exclusion_takes_a_subject_back_out():
    lexicon = contrast(Topic(name="beauty", keywords=["beauty"], exclusions=["nails"])).lexicon
    assert lexicon.find("lipstick, manicure") == [Kind.GIVEAWAY, "nails"]
    assert lexicon.evidence(["lipstick"], "and nails", "") == -math.inf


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
