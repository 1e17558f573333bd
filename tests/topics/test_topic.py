import subprocess
import sys

import pytest

from tiktok_mobile.errors import InputError
from tiktok_mobile.topics import ClassifierSettings, load_topic


@pytest.mark.parametrize("name", ["betting", "Sports Betting", "sports-betting"])
def test_the_papers_topics_are_known_by_name(name):
    topic = load_topic(name)
    assert (topic.name, topic.keywords[0]) == ("betting", "sports betting")


@pytest.mark.parametrize(
    "typed", ["chess, open game", " chess;open game, ", "“chess”, “open game”", "#chess #open game"]
)
def test_keywords_are_read_as_people_type_them(typed):
    assert load_topic("chess", typed).keywords == ("chess", "open game")


def test_a_topic_file_is_named_after_itself_and_every_part_changes_the_key(tmp_path):
    path, keys = tmp_path / "chess.toml", set()
    for extra in ("", 'examples = ["Mate in two, again"]', 'exclusions = "draughts, go"'):
        path.write_text(f'keywords = ["chess"]\n{extra}')
        keys.add((topic := load_topic(str(path))).key)
    assert (topic.name, topic.exclusions, len(keys)) == ("chess", ("draughts", "go"), 3)


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [("chess", None, "add --keywords"), ("chess", " , ", "keywords"), ("none.toml", None, "Can't read")],
)
def test_a_topic_that_cannot_work_is_refused(name, keywords, message):
    with pytest.raises(InputError, match=message):
        load_topic(name, keywords)


def test_options_change_only_the_settings_that_they_name():
    settings = ClassifierSettings(model="small").changed(backend="openai", model=None)
    assert (settings.backend, settings.model) == ("openai", "small")
    with pytest.raises(InputError, match="'local', 'keywords' or 'openai'"):
        settings.changed(backend="gpt")


def test_importing_loads_no_numerical_library():
    code = "import sys, tiktok_mobile.topics; print({'numpy', 'onnxruntime', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
