"""What holds for every format: nothing twice, nothing half done, and limits."""

import gzip
import shutil
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.web_items import items, video_id, write_export, write_lines, zeeschuimer
from tiktok_mobile.datasets import filing, members
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.errors import InputError, StudyError, TmobileError
from tiktok_mobile.store import Store


def dump(study):
    with Store(study) as store:
        tables = store.db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name: store.db.rows(f"SELECT * FROM {name}") for (name,) in tables}


def lines(path, start=0, stop=5):
    return write_lines(path, map(zeeschuimer, items(start, stop)))


def test_importing_twice_changes_nothing(tmp_path, feeds, study):
    paths = [feeds, lines(tmp_path / "a.ndjson"), write_export(tmp_path / "b.json", [1, 2, 2], [1], ["x"])]
    assert [import_data(path, study).items for path in paths] == [160, 5, 3]
    before = dump(study)
    paths.append(shutil.copy(paths[1], tmp_path / "a (1).ndjson"))
    again = [import_data(path, study) for path in paths]
    assert [(it.items, it.interactions, it.export_rows) for it in again] == [(0, 0, 0)] * 4
    assert [it.known_items for it in again] == [160, 5, 3, 5]
    assert dump(study) == before


def test_a_longer_copy_continues_its_account_and_a_namesake_does_not(tmp_path, study):
    import_data(lines(tmp_path / "feed.ndjson"), study)
    longer = import_data(lines(tmp_path / "feed.ndjson", 0, 8), study)
    assert (longer.accounts, longer.items) == (["feed"], 3)
    assert import_data(lines(tmp_path / "feed.ndjson", 20, 25), study).accounts == ["feed-2"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_archives(tmp_path, feeds, study, kind):
    assert import_data(shutil.make_archive(tmp_path / "packed", kind, feeds), study).items == 160


def test_a_folder_of_files(tmp_path, study):
    (folder := tmp_path / "donations").mkdir()
    (folder / "notes.md").write_text("Not data")
    (folder / "ann.ndjson.gz").write_bytes(gzip.compress(lines(tmp_path / "x").read_bytes()))
    with zipfile.ZipFile(folder / "bo.zip", "w") as archive:
        archive.write(write_export(tmp_path / "y", [1]), "user_data_tiktok.json")
    assert import_data(folder, study).accounts == ["ann", "bo"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.ndjson", b"", "no format"),
        ("other.json", b'{"a": 1}', "no format"),
        ("table.csv", b"id\n1\n", "no format"),
        ("cut.json", b'{"Activity": {"Like', "Can't read cut.json"),
        ("deep.json", b'{"Activity":' + b"[" * 10**6, "nests too deeply"),
        ("cut.zip", b"PK\x03\x04rubbish", "damaged"),
        ("cut.tar.gz", gzip.compress(b"x" * 9999)[:30], "damaged"),
        ("cut.ndjson.gz", gzip.compress(b"x" * 9999)[:30], "damaged"),
        ("bad.ndjson", b'{"source_platform": "tiktok.com", "data": 5}\n', "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_file_leaves_no_study(tmp_path, study, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        import_data(tmp_path / name, study)
    assert not study.exists()


def test_an_interrupted_import_leaves_things_as_they_were(tmp_path, feeds, study, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    import_data(lines(tmp_path / "a.ndjson"), study)
    before = dump(study)
    monkeypatch.setattr(filing, "_settle", interrupt)
    for folder in (study, tmp_path / "new"):
        with pytest.raises(KeyboardInterrupt):
            import_data(feeds, folder)
    assert dump(study) == before
    assert not (tmp_path / "new").exists()


def test_simulated_and_real_never_share_a_study(tmp_path, feeds, study):
    assert import_data(write_export(tmp_path / "sandbox.json", [1], Simulated=True), study).simulated
    with pytest.raises(StudyError, match="never share"):
        import_data(feeds, study)


@pytest.mark.parametrize("limit", ["MAX_MEMBERS", "MAX_UNPACKED_BYTES"])
def test_archive_limits(tmp_path, feeds, study, monkeypatch, limit):
    monkeypatch.setattr(members, limit, 20)
    with pytest.raises(InputError, match="more than the limit"):
        import_data(shutil.make_archive(tmp_path / "packed", "zip", feeds), study)


@pytest.mark.parametrize("limit", ["MAX_RECORD_BYTES", "MAX_LINES"])
def test_line_limits(tmp_path, study, monkeypatch, limit):
    monkeypatch.setattr(members, limit, 2)
    with pytest.raises(InputError, match="over the limit"):
        import_data(lines(tmp_path / "a.ndjson", 0, 3), study)


def test_options_place_a_file(tmp_path, study, exported):
    for visit in (2, 1):
        path = lines(tmp_path / f"day{visit}.ndjson", visit, visit + 1)
        import_data(path, study, account="ann", role="control" if visit == 2 else None, visit=visit)
    assert [(row["account"], row["role"], row["phase"], row["id"]) for row in exported()] == [
        ("ann", "control", visit, video_id(visit)) for visit in (1, 2)
    ]


@pytest.mark.parametrize(
    "option", [{"account": "../up"}, {"role": "history"}, {"visit": 0}, {"region": "Germany"}]
)
def test_bad_options(tmp_path, study, option):
    with pytest.raises(InputError, match=next(iter(option))):
        import_data(lines(tmp_path / "a.ndjson"), study, **option)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["a.ndjson", "b.json", "c.zip"]),
    st.floats(0, 1),
    st.binary(max_size=3),
    st.integers(0, 9),
)
def test_damage_gives_a_result_or_a_message(tmp_path_factory, name, place, junk, removed):
    folder = tmp_path_factory.mktemp("damage")
    lines(folder / "a.ndjson", 0, 2)
    with zipfile.ZipFile(folder / "c.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_export(folder / "b.json", [1, 2], [1], ["x"]), "user_data.json")
    data = (folder / name).read_bytes()
    at = int(place * len(data))
    (folder / name).write_bytes(data[:at] + junk + data[at + removed :])
    try:
        assert import_data(folder / name, folder / "study").accounts
    except TmobileError:
        assert not (folder / "study").exists()


def test_an_export_finds_its_account_by_role_or_is_refused(tmp_path, relapse_copy):
    export = write_export(tmp_path / "export.json", [1], Simulated=True)
    with Store(relapse_copy) as store:
        name = store.account("watch-topic").name
    assert import_data(export, relapse_copy, account="watch-topic").accounts == [name]
    for wrong, message in [("gives-explicit", "Several accounts"), ("e1-1", "not an account")]:
        with pytest.raises(StudyError, match=message):
            import_data(export, relapse_copy, account=wrong)
