import base64
import gzip
import json
from pathlib import Path

import pytest

from tests.web_items import items, response, video_id, web_item
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Account
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import FlowFile, read_capture
from tiktok_mobile.traffic.exchange import Exchange, Request, Response

FLOWS = Path(__file__).parents[1] / "fixtures" / "sandbox-source.flows"
FEED = "https://www.tiktok.com/api/recommend/item_list/?region=DE&msToken=hunter2hunter2"


def write_har(path, *exchanges):
    entries = [
        {
            "startedDateTime": f"2026-03-01T10:00:{second:02}.000+01:00",
            "request": {
                "method": "GET",
                "url": url,
                "headers": [{"name": "Cookie", "value": "sid=hunter2hunter2"}],
            },
            "response": {
                "status": 200,
                "content": {"text": base64.b64encode(body).decode(), "encoding": "base64"},
            },
        }
        for second, (url, body) in enumerate(exchanges)
    ]
    path.write_text(json.dumps({"log": {"entries": entries}}, indent=1))
    return path


def test_the_websites_har(tmp_path, study, exported):
    data = json.dumps({"__DEFAULT_SCOPE__": {"webapp.updated-items": [web_item(0)]}})
    path = write_har(
        tmp_path / "web.har",
        (
            "https://www.tiktok.com/",
            f'<script id="__UNIVERSAL_DATA_FOR_REHYDRATION__">{data}</script>'.encode(),
        ),
        ("https://example.org/", b"<html>"),
        (FEED, response(items(1, 3))),
        (FEED, b""),
        ("https://www.tiktok.com/api/post/item_list/", response(items(8, 9))),
    )
    outcome = import_data(path, study)
    assert exported("id") == [video_id(number) for number in range(3)]
    assert (outcome.simulated, outcome.left_out.total()) == (False, 1)
    assert [(bad.where, bad.problem) for bad in outcome.bad] == [
        ("web.har, request 4", "the response's body wasn't saved")
    ]
    assert b"hunter2" not in (study / "study.db").read_bytes()
    assert import_data(path, study).items == 0


def test_the_websites_flows(tmp_path, study):
    answer = Response((("content-encoding", "gzip"),), gzip.compress(response(items(0, 2))))
    with (tmp_path / "web.flows").open("wb") as file:
        FlowFile(file).add(Exchange("1", Request(method="GET", url=FEED), answer, 1000))
    assert import_data(tmp_path / "web.flows", study).items == 2


def test_the_apps_flows(study, exported, codec):
    decoded = list(filter(None, map(codec.decode, read_capture(FLOWS))))
    outcome = import_data(FLOWS, study, account="ann")
    assert (outcome.simulated, outcome.bad) == (True, [])
    assert exported("id") == [item.video.id for each in decoded if each.page for item in each.page.items]
    marked = {
        signal.video_id for each in decoded for signal in each.signals if signal.kind == "not_interested"
    }
    assert {row["id"] for row in exported() if "not_interested" in row["actions"]} == marked
    with Store(study) as store:
        assert store.accounts() == [Account("ann", "app")]
        assert len(store.signals("ann")) == sum(len(each.signals) for each in decoded) > 0
    assert import_data(FLOWS, study).items == 0


def test_flows_that_are_cut_off(tmp_path, study):
    (path := tmp_path / "cut.flows").write_bytes(FLOWS.read_bytes()[:-50])
    outcome = import_data(path, study)
    assert outcome.items
    assert "cut off" in outcome.bad[0].problem


def test_a_recording_of_both_kinds_is_refused(tmp_path, study):
    sandbox = FEED.replace("tiktok.com", "sandbox.invalid")
    with pytest.raises(InputError, match="mixes"):
        import_data(
            write_har(tmp_path / "a.har", (FEED, response(items(0, 1))), (sandbox, response(items(1, 2)))),
            study,
        )


def test_nothing_is_imported_into_a_studys_own_account(study):
    with Store.open_or_create(study, simulated=True) as store:
        store.save_account(Account("ann", device="emulator-5554"))
    with pytest.raises(StudyError, match="records ann itself"):
        import_data(FLOWS, study, account="ann")


def test_a_folder_of_captures_gives_an_account_for_each_of_its_own(relapse_folder, study):
    outcome = import_data(relapse_folder / "captures" / "e1-01", study)
    assert outcome.accounts == ["e1-01"]
    with Store(relapse_folder) as store:
        assert outcome.items == store.db.value(
            "SELECT count(*) FROM served JOIN pages ON pages.id = page WHERE account = 'e1-01'"
        )
