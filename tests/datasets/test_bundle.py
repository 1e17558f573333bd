import re
import zipfile

import msgspec
import pytest

from tests.web_items import web_item, write_export, write_visit
from tiktok_mobile import Results
from tiktok_mobile.datasets.bundle import TABLES, export_bundle
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.datasets.masking import Masker
from tiktok_mobile.datasets.review import check_study
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Account, Experiment, Item, Video
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import read_recording
from tiktok_mobile.traffic.identity import cookies


def round_trip(study, tmp_path):
    """Check that the copy gives the same report, and return all the text in the bundle."""
    with Store(study) as store:
        export_bundle(store, tmp_path / "bundle.zip")
        assert import_data(tmp_path / "bundle.zip", tmp_path / "copy").simulated == store.simulated
        with Store(tmp_path / "copy") as copy:
            assert msgspec.to_builtins(Results(copy).report()) == msgspec.to_builtins(Results(store).report())
            assert [it.summary for it in check_study(copy)] == [it.summary for it in check_study(store)]
    with zipfile.ZipFile(tmp_path / "bundle.zip") as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def test_an_import_comes_back_without_its_creators(tmp_path, feeds, study):
    caption = "Maker No 7 and @Friend.Of_Mine, mail me@example.org"
    write_visit(feeds, "9-control", 3, [web_item(7, desc=caption)], user=6543210987654)
    import_data(feeds, study)
    import_data(write_export(tmp_path / "9-experiment.json", [1100], [1100], ["maker.1"]), study)
    text = round_trip(study, tmp_path)
    assert not re.search(r"68000000000|maker\b|example\.org|friend|6543210987654", text, re.IGNORECASE)
    assert import_data(tmp_path / "bundle.zip", tmp_path / "copy").items == 0
    assert import_data(feeds, tmp_path / "copy").items == 0
    with pytest.raises(StudyError, match="holds one already"):
        import_data(tmp_path / "bundle.zip", study)


def test_a_run_comes_back_without_tokens_or_identifiers(relapse_folder, tmp_path):
    with Store(relapse_folder) as store:
        private = {value for each in store.accounts() for value in each.identity.values()}
        private |= {item.video.author_id for item in store.served(store.accounts()[0].name)} - {""}
    for exchange in read_recording(sorted(relapse_folder.glob("captures/*/*.flows"))[:3]):
        private |= {token for token in cookies(exchange.request.header("cookie")).values() if len(token) > 8}
    text = round_trip(relapse_folder, tmp_path)
    assert len(private) > 50
    assert not private & set(re.findall(r"[\w-]+", text))
    assert "SIMULATED" in text


def test_every_table_is_bundled_but_the_studys_own_settings(study):
    with Store.open_or_create(study, simulated=False) as store:
        names = {name for (name,) in store.db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert names - set(TABLES) == {"meta"}


def test_notes_and_the_designs_own_creators():
    design = {"policies": {"like": [{"creators": ["star"]}]}}
    account = Account("ann", device="emulator-5554", identity={"device_id": "7001002003004005"})
    masker = Masker([account], [Experiment(1, "S14", design, "", 0, False, "done", 0)])
    star = masker.item(
        Item(Video("1", author_id="11111111", nickname="The Star", signature="Bio"), handle="Star")
    )
    other = masker.item(Item(Video("2", author_id="22222222", nickname="Some One"), handle="someone"))
    assert (star.video.author_id, star.handle, star.video.signature) == ("11111111", "Star", "")
    masker.item(Item(Video("3", author_id="11111111")))
    assert masker.item(Item(Video("4", author_id="44444444"))).video.author_id.startswith("creator_")
    note = "emulator-5554 as 7001002003004005 saw Some One (22222222) via http://me:pw@proxy/a?token=1"
    assert masker.screen_text(note) == (
        f"[removed] as [removed] saw [creator] ({other.video.author_id}) via http://proxy/a"
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tables/served.jsonl", "Clip", "Clop", "has changed"),
        ("tables/shown.jsonl", '"feed":1', '"feed":"x"', "Expected"),
        ("tables/pages.jsonl", "9-control", "nobody", "FOREIGN KEY"),
        ("tmobile-bundle.json", '"simulated": false', '"simulated": true', "disagree"),
        ("tmobile-bundle.json", '"format": 1', '"format": 2', "Upgrade"),
    ],
)
def test_an_altered_bundle_makes_no_study(tmp_path, feeds, study, name, old, new, message):
    import_data(feeds, study)
    with Store(study) as store:
        export_bundle(store, tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as archive:
        archive.extractall(tmp_path / "unpacked")
    path = tmp_path / "unpacked" / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        import_data(tmp_path / "unpacked", tmp_path / "copy")
    assert not (tmp_path / "copy").exists()
