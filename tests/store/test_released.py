"""A study that a release stored opens whole in every later one."""

import shutil

import pytest

from tests.recordings import FIXTURES
from tiktok_mobile import Clone, Design, Study
from tiktok_mobile.errors import StudyError
from tiktok_mobile.topics import local


def test_format_1(tmp_path):
    shutil.unpack_archive(FIXTURES / "format-1.zip", tmp_path)
    with Study.open(tmp_path, create=False) as study:
        report, feeds = study.report(), study.experiment().feeds
        assert (report.simulated, report.finished, report.deviations) == (True, True, [])
        assert [(row.role, row.videos, row.on_topic) for row in report.feeds] == [
            ("donor", 10, 3),
            ("copy", 10, 1),
        ]
        assert all(it.confirmed_ms == it.intended_ms for feed in feeds for it in feed.shown)
        assert [act.confirmed for it in feeds[1].shown for act in it.actions] == [True] * 1
        assert study.export(tmp_path / "items.jsonl") == 78
        assert Clone(study.account("donor")).replay(study.new_account("later")).complete


def test_a_new_version_of_the_classifier_neither_continues_nor_repeats_an_experiment(tmp_path, monkeypatch):
    design = Design.model_validate({"name": "t", "runs": 1, "n": 2, "phases": [{"roles": {"a": {}}}]})
    with Study.open(tmp_path) as study:
        first = study.run(design, topic="fitness")
        monkeypatch.setattr(local, "VERSION", local.VERSION + 1)
        assert study.run(design, topic="fitness") == first
        study.store.db.execute("UPDATE experiments SET state = 'running'")
        with pytest.raises(StudyError, match=r"Finish it with tiktok-mobile \d"):
            study.run(design, topic="fitness")
        assert len(study.accounts()) == 1
        assert study.run(design, topic="fitness", again=True) == first + 1
