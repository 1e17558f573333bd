import shutil

import pytest

from tests.web_items import START, items, video_id, write_export, write_lines, write_visit, zeeschuimer
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.datasets.review import check_study, compare_accounts
from tiktok_mobile.records import Account, Experiment, Item, Page, Video
from tiktok_mobile.store import Store


@pytest.fixture
def check(study):
    def run(*paths, **options):
        for path in paths:
            import_data(path, study, **options)
        with Store(study) as store:
            return [(it.kind, it.account, it.phase, it.count) for it in check_study(store)]

    return run


def test_sound_feeds_have_no_findings(feeds, check):
    assert check(feeds) == []


def test_a_duplicated_run(feeds, check):
    shutil.copytree(feeds / "9/9-control/2", feeds / "9/9-control/3")
    write_visit(feeds, "9-experiment", 3, items(3100, 3119), user=1, size=7)
    assert set(check(feeds)) == {
        ("duplicated_run", "9-control", 3, 20),
        ("duplicated_run", "15-1-experiment", 1, 19),
    }


def test_repeated_responses(tmp_path, feeds, check):
    write_visit(feeds, "9-control", 2, items(200, 205) * 4, user=0)
    batches = [zeeschuimer(item, START + second) for second in (0, 9) for item in items(0, 4)]
    found = check(feeds, write_lines(tmp_path / "ann.ndjson", batches))
    assert found == [("repeated_responses", "9-control", 2, 3), ("repeated_responses", "ann", 1, 2)]


def test_a_run_of_another_account(feeds, check):
    shutil.rmtree(feeds / "9/9-control/1")
    write_visit(feeds, "9-control", 1, items(100, 120), user=3)
    assert check(feeds) == [("other_account", "9-control", 1, 4)]


def test_early_stops(feeds, check):
    shutil.rmtree(feeds / "9/9-control/2")
    shutil.rmtree(feeds / "15-1/15-1-control/1")
    write_visit(feeds, "15-1-control", 1, items(2100, 2105), user=2)
    assert check(feeds) == [("early_stop", "15-1-control", 1, 15), ("early_stop", "9-control", 1, 1)]


def test_garbled_text_mended_or_not(tmp_path, check):
    garbled = items(0, 2, desc="😂😂".encode().decode("mac_roman")) + items(2, 3, desc="won\ufffd\ufffdt")
    assert check(write_visit(tmp_path, "1-control", 1, garbled)) == [("garbled_text", "1-control", None, 3)]


@pytest.mark.parametrize(("region", "count"), [(None, 1), ("de", 3)])
def test_a_region_that_does_not_fit(tmp_path, check, region, count):
    lines = [
        zeeschuimer(item, path=f"/api/recommend/item_list/?region={code}")
        for item, code in zip(items(0, 4), ["US", "US", "DE", "US"], strict=True)
    ]
    assert check(write_lines(tmp_path / "ann.ndjson", lines), region=region) == [
        ("wrong_region", "ann", 1, count)
    ]


def test_actions_missing_from_an_export(tmp_path, feeds, study, check):
    watched = [*range(1100, 1119), 1, *range(1200, 1219), 9999]
    import_data(feeds, study)
    found = check(write_export(tmp_path / "a.json", watched, liked=[1100]), account="9-experiment")
    assert found == [("missing_from_export", "9-experiment", None, count) for count in (1, 1)]
    with Store(study) as store:
        assert [it.examples for it in check_study(store)] == [[video_id(1200)], ["maker.1"]]
        match = compare_accounts(store, "9-experiment", "9-control").accounts[0].export_match
    assert (match["watch"].logged_in_export, match["watch"].exported_in_log) == (39 / 40, 39 / 40)
    assert (match["like"].logged_in_export, match["like"].exported_in_log) == (0.5, 1)
    assert check(write_export(tmp_path / "b.json", [], [1200], ["Maker.1"]), account="9-experiment") == []


def test_a_study_of_our_own(tmp_path, study, check):
    design = {"phases": [{"roles": {"treated": {"region": "DE"}}}]}
    with Store.open_or_create(study, simulated=True) as store:
        for name in ("ann", "bo"):
            store.save_account(Account(name, "web", identity={"user_id": "12345678"}))
        experiment = store.add_experiment(Experiment(0, "S1", design, "", 1, True, "done", 0))
        feed = store.add_feed(experiment, 1, 1, "treated", "ann", 5)
        store.set_feed_state(feed, "done")
        page = Page("", "feed", tuple(Item(Video(video_id(number))) for number in range(3)), region="FR")
        for served, state in zip(
            store.add_page("ann", page, feed, None), ("done", "failed", "undone"), strict=True
        ):
            store.set_action_state(
                store.add_action(store.add_shown("ann", feed, "feed", served, 0), "like", 0), state
            )
    assert check(write_export(tmp_path / "ann.json", range(3), Simulated=True)) == [
        ("other_account", "bo", None, 1),
        ("early_stop", "ann", 1, 2),
        ("wrong_region", "ann", 1, 1),
        ("missing_from_export", "ann", None, 1),
    ]


def test_a_sandbox_run_is_sound(relapse_folder):
    with Store(relapse_folder) as store:
        assert check_study(store) == []
