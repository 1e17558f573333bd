import json
from pathlib import Path

import pytest

from tests.web_items import START, items, response, video_id, web_item, write_interaction, write_visit
from tiktok_mobile.analysis.metrics.history import histories
from tiktok_mobile.analysis.metrics.pairs import jaccard
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.datasets.review import check_study
from tiktok_mobile.store import Store

SAMPLE = Path(__file__).parents[3] / "shared" / "data"


def test_scenarios_are_runs_and_runs_are_visits(feeds, study):
    for part in (feeds / "9" / "9-control", feeds / "15-1", feeds / "9"):
        import_data(part, study)
    with Store(study) as store:
        (_,) = store.experiments()
        found = {(feed.account, feed.run, feed.role, feed.phase) for feed in store.experiment().feeds}
    assert found == {
        (f"{scenario}-{role}", run, role, visit)
        for run, scenario in ((1, "9"), (2, "15-1"))
        for role in ("control", "experiment")
        for visit in (1, 2)
    }


def test_order_is_run_then_file_time_whatever_the_import_order(tmp_path, study, exported):
    late = write_visit(tmp_path, "1-control", 10, items(4, 6))
    folder = write_visit(tmp_path, "1-control", 2, [])
    (folder / "responses" / "1_20250102-090000.json").write_bytes(response(items(2, 4), START))
    import_data(late, study)
    import_data(folder, study)
    (folder / "responses" / "7_20250101-230000.json").write_bytes(response(items(0, 2), START + 5))
    import_data(folder, study)
    with Store(study) as store:
        shown = [each.item.video.id for feed in store.experiment().feeds for each in feed.shown]
    assert shown == exported("id") == [video_id(number) for number in range(6)]


def test_bad_records_are_counted_and_named(tmp_path, study):
    folder = write_visit(tmp_path, "1-control", 1, [web_item(1), {"desc": "no id"}])
    (folder / "responses" / "1_20250101-000000.json").write_text('{"itemList": [')
    (folder / "responses" / "._1_20250101-000000.json").write_bytes(b"\0\5")
    write_interaction(folder, "dance", 1)
    outcome = import_data(tmp_path / "1", study)
    assert (outcome.items, outcome.bad_records) == (1, 3)
    problems = {Path(bad.where).name: bad.problem for bad in outcome.bad}
    assert "dance" in problems.pop("dance_1.json")
    assert "truncated" in problems.pop("1_20250101-000000.json")
    assert list(problems.values()) == ["item 2: the item has no id"]


def test_an_interaction_falls_on_the_last_serving_before_it(tmp_path, study):
    folder = write_visit(
        tmp_path, "1-experiment", 1, [web_item(1), web_item(2), web_item(1), web_item(1)], size=1
    )
    write_interaction(folder, "like", 1, START + 86_400 + 130)
    write_interaction(folder, "watch_longer", 2)
    write_interaction(folder, "follow", 99)
    assert import_data(folder, study).interactions == 3
    with Store(study) as store:
        shown = store.experiment().feeds[0].shown
    assert [each.targeted for each in shown] == [False, True, True, False]
    assert [[action.kind for action in each.actions] for each in shown] == [[], [], ["like"], []]


def test_garbled_text_is_mended_and_sound_text_kept(tmp_path, study, exported):
    texts = ["Grüße 😂😂 aus Köln", "国际", "💌"]  # alone, the last two would pass for sound
    garbled = [text.encode().decode("mac_roman") for text in texts]
    write_visit(tmp_path, "1-control", 1, [web_item(n, [text], desc=text) for n, text in enumerate(garbled)])
    write_visit(tmp_path, "1-control", 2, [web_item(5, desc="c’était"), web_item(6, desc="cafÃ© crÃ¨me")])
    assert import_data(tmp_path / "1", study).mended_items == 4
    assert exported("description") == [*texts, "c’était", "café crème"]
    assert exported("hashtags")[1] == ("国际",)


@pytest.mark.skipif(
    not (SAMPLE / "web-feeds.tar.gz").exists(), reason="KInIT's feeds are not part of the project"
)
def test_the_published_sample(study, exported):
    expected = json.loads((SAMPLE / "web-feeds.expected.json").read_text())
    import_data(SAMPLE / "web-feeds.tar.gz", study)
    for account, values in expected["accounts"].items():
        rows = exported(account=account)
        assert values == {
            "items": len(rows),
            "live_cards": sum(row["kind"] == "live" for row in rows),
            "ads": sum(row["is_ad"] for row in rows),
            "distinct_videos": len({row["id"] for row in rows if row["kind"] != "live"}),
            "first_id": rows[0]["id"],
            "last_id": rows[-1]["id"],
        }
    with Store(study) as store:
        copies = [(it.account, it.phase) for it in check_study(store) if it.kind == "duplicated_run"]
        assert copies == [("22-experiment", 4)]
        videos = {each.account: each.sets["video"] for each in histories(store.experiment())}
    for scenario, value in expected["video_jaccard"].items():
        pair = videos[f"{scenario}-control"], videos[f"{scenario}-experiment"]
        assert jaccard(*pair) == pytest.approx(value, abs=1e-6)
