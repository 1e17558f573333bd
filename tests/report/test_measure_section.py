import pytest

from tests.report.studies import add_feed, start
from tests.web_items import items, write_export, write_visit
from tiktok_mobile import Results
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.experiment.design import load_design
from tiktok_mobile.report.comparing import compare_named
from tiktok_mobile.report.data_text import change_lines
from tiktok_mobile.store import Store


def kinit(folder, shared, day=0):
    """Two scenarios, in which a pair has `shared` of each run's 10 videos in common."""
    for scenario, visit in [(1, 1), (1, 2), (2, 1), (2, 2)]:
        for user, (role, offset) in enumerate((("control", 0), ("experiment", 10 - shared)), 2 * scenario):
            first = 100 * scenario + 20 * visit + offset
            own = items(first, first + 10, tags=("cat", role))
            write_visit(folder, f"{scenario}-{role}", visit, own[:: -1 if offset else 1], user, day + visit)
    return folder


def test_an_import_gets_the_maps_and_plots_beside_the_noise(tmp_path):
    import_data(kinit(tmp_path / "feeds", 5), tmp_path)
    with Store(tmp_path) as store:
        measures, page = Results(store).report().measures, Results(store).write_report()
    assert [(it.a, it.b, it.video_jaccard) for it in measures.pairs] == [
        (f"{scenario}-experiment", f"{scenario}-control", 1 / 3) for scenario in (1, 2)
    ]
    assert measures.noise.figures["video_jaccard"].mean == 0
    assert measures.heat_maps.cells["hashtag_jaccard"][0] == [None, 1 / 3, 1, 1 / 3]
    figures = {"video-jaccard", "hashtag-jaccard", "feed-coverage", "dice-by-visit", "along-feeds"}
    assert {path.stem for path in page.parent.glob("*.svg")} == figures
    assert "Noise is the mean of 1 pair of controls" in page.read_text(encoding="utf-8")


def test_a_lone_watch_history_gets_a_report(tmp_path):
    import_data(write_export(tmp_path / "ann.json", range(3)), tmp_path)
    with Store(tmp_path) as store:
        assert Results(store).report().feeds[0].videos == 3
        assert "The noise is unknown" in Results(store).write_report().read_text(encoding="utf-8")


def test_two_imports_compared_by_date(tmp_path):
    import_data(kinit(tmp_path / "old", 5), tmp_path / "a")
    import_data(kinit(tmp_path / "new", 0, day=300), tmp_path / "b")
    result = compare_named(tmp_path / "b", "kinit", f"{tmp_path / 'a'}:1")
    assert result.before.study == str(tmp_path / "a")
    (change,) = [it for it in result.changes if it.measure == "video_jaccard"]
    assert (change.of, change.before, change.change, change.noise_after) == (
        "experiment v control",
        1 / 3,
        -1 / 3,
        0,
    )
    with pytest.raises(StudyError, match="7 is not"):
        compare_named(tmp_path / "b", "1", "7")


def test_two_runs_of_a_design(tmp_path):
    with Store.open_or_create(tmp_path, simulated=True) as store:
        for day, (topic, hits) in enumerate([("cooking", 2), ("cooking", 12), ("fitness", 2)]):
            key = start(store, load_design("relapse", runs=3), topic, started_ms=day)
            for run in (1, 2, 3):
                for role, count in (("ceases-implicit", hits + run), ("gives-implicit", 1)):
                    add_feed(store, key, run, 3, role, [place < count for place in range(20)])
    result = compare_named(tmp_path, "2", "1")
    (effect,) = [it for it in result.effects if it.change is not None]
    assert (effect.before, effect.after) == pytest.approx((0.15, 0.65))
    assert 0.3 < effect.interval[0] < effect.change < effect.interval[1] < 0.7
    assert any("ceases-implicit, phase 3" in line and "+50.0%" in line for line in change_lines(result))
    with pytest.raises(InputError, match="one design and topic"):
        compare_named(tmp_path, "1", "3")
