import sqlite3
import stat

import pytest

from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import Account, Experiment, Item, Label, Page, Signal, Video
from tiktok_mobile.store import Store


@pytest.fixture
def store(tmp_path):
    with Store.open_or_create(tmp_path, simulated=True) as opened:
        opened.save_account(Account("a"))
        yield opened


def test_a_second_writer_is_refused_and_a_reader_is_not(store, tmp_path):
    with pytest.raises(StudyError, match="Another command is writing"):
        Store(tmp_path, write=True)
    with Store(tmp_path) as reader:
        assert [account.name for account in reader.accounts()] == ["a"]
        with pytest.raises(StudyError, match="readonly"):
            reader.save_account(Account("b"))
    store.close()
    Store(tmp_path, write=True).close()


def test_real_and_simulated_never_share(store, tmp_path):
    store.close()
    with (
        Store.open_or_create(tmp_path, simulated=False) as again,
        pytest.raises(StudyError, match="never share"),
    ):
        again.require(simulated=False)
    assert stat.S_IMODE((tmp_path / "study.db").stat().st_mode) == 0o600


def test_a_failure_takes_away_only_what_it_made_and_left_unused(tmp_path):
    def fail(name, *accounts):
        with pytest.raises(KeyboardInterrupt), Store.open_or_create(tmp_path / name, simulated=True) as store:
            for account in accounts:
                store.save_account(account)
            raise KeyboardInterrupt

    (tmp_path / "folder").mkdir()
    Store.open_or_create(tmp_path / "older", simulated=True).close()
    for name in ("new", "folder", "older"):
        fail(name)
    fail("used", Account("a"))
    assert {path.name: len(list(path.iterdir())) for path in tmp_path.iterdir()} == {
        "folder": 0,
        "older": 2,
        "used": 2,
    }


def test_what_isnt_a_study_of_ours(store, tmp_path):
    with pytest.raises(StudyError, match="holds no study"):
        Store(tmp_path / "nowhere")
    assert not (tmp_path / "nowhere").exists()
    store.db.execute("PRAGMA user_version = 99")
    with pytest.raises(StudyError, match="format 99"):
        Store(tmp_path)
    store.close()
    (tmp_path / "study.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StudyError, match="backup"):
        Store(tmp_path)


def test_a_full_disk_is_named_and_leaves_nothing_half_written(store):
    store.db.execute(f"PRAGMA max_page_count = {store.db.value('PRAGMA page_count')}")
    page = Page("p", "feed", tuple(Item(Video(str(n), "x" * 5000)) for n in range(9)))
    with pytest.raises(StudyError, match="free space"):
        store.add_page("a", page, None, "flow")
    store.db.execute("PRAGMA max_page_count = 100000")
    assert len(store.add_page("a", page, None, "flow")) == 9


def test_a_video_shown_twice_gets_each_of_its_own_reports(store):
    experiment = store.add_experiment(Experiment(0, "x", {}, "", 1, True, "running", 0))
    feed = store.add_feed(experiment, 1, 1, "role", "a", 3)
    first, second = store.add_page("a", Page("p", "feed", (Item(Video("7")),) * 2), feed, "flow")
    for served, at_ms in ((first, 0), (None, 5000), (second, 9000)):
        shown = store.add_shown("a", feed, "feed", served, at_ms, intended_ms=1000)
        store.end_shown(shown, 1000)
    store.set_action_state(store.add_action(shown, "like", 9500), "done")
    reports = [
        Signal("watch", "7", "stats", at_ms=10_000, duration_ms=1002),
        Signal("watch", "7", "stats", at_ms=1000, duration_ms=998),
    ]
    for _ in range(2):
        store.add_signals("a", "flow", reports)

    shown = store.experiment().feeds[0].shown
    assert [it.confirmed_ms for it in shown] == [998, None, 1002]
    assert [(it.done, it.confirmed) for it in shown[2].actions] == [(True, False)]
    assert (store.count_shown(feed, "feed"), len(store.signals("a"))) == (3, 2)


def test_an_unknown_label_is_not_kept(store):
    store.add_labels("key", {"1": Label(None), "2": Label(False, 0.1)})
    assert store.labels("key") == {"2": Label(False, 0.1)}


def test_rows_need_their_account(store):
    with pytest.raises(sqlite3.IntegrityError):
        store.add_shown("nobody", None, "feed", None, 0)
