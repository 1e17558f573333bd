"""A study that a release stored opens whole in every later one."""

import shutil

from tests.recordings import FIXTURES
from tiktok_mobile import Clone, Study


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
