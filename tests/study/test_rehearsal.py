"""A researcher's whole path, on the stand-in SDK."""

import json
import shutil

import psutil
import pytest

from tiktok_mobile import NeedsPerson, load_design
from tiktok_mobile.errors import CaptureError, DeviceError, InputError, StudyError
from tiktok_mobile.experiment.estimate import estimate
from tiktok_mobile.files import sha256
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import read_recording


@pytest.fixture
def own_adb_server(tmp_path):
    """The command starts one, which would idle on for half a minute."""
    yield
    for process in psutil.process_iter(["cmdline"]):
        if str(tmp_path / "study" / "sandbox") in (process.info["cmdline"] or ()):
            process.kill()


def test_from_an_empty_folder_to_a_result(tmobile, tmp_path, own_adb_server):
    assert "tmobile doctor" in tmobile("init", "--rehearse").stdout
    relapse = (
        "experiment",
        "relapse",
        "--topic",
        "fitness",
        "--runs",
        1,
        "--n",
        4,
        "--classifier",
        "keywords",
    )

    plan = tmobile(*relapse, status=1).stderr
    assert "Accounts  8, of which you sign in to 8" in plan and "--yes" in plan
    assert not (tmp_path / "study" / "avd").exists()

    report = json.loads(tmobile(*relapse, "--yes", "--json").stdout)
    assert report["simulated"] and [feed["videos"] for feed in report["feeds"]] == [4] * 14
    assert sha256(tmp_path / "study" / "stand-in" / "app.apk") in json.dumps(report)
    devices = json.loads(tmobile("emulator", "list", "--json").stdout)
    assert {it["account"] for it in devices} == {feed["account"] for feed in report["feeds"]}
    assert [it["state"] for it in devices] == ["stopped"] * 8


def test_an_app_update_pauses_its_account_and_a_changed_script_is_recorded(rehearsal):
    phone, other = rehearsal.lend("ONE", "pinned"), rehearsal.lend("OTHER", "pinned")
    (script := rehearsal.folder / "unpin.js").write_text("// nothing to hook in the sandbox")
    rehearsal.configure(pinning_script="unpin.js")
    (path := rehearsal.folder / "two.toml").write_text(
        "runs = 1\nn = 3\n[[phases]]\nroles = {a = {}, b = {}}"
    )
    with rehearsal.study() as study:
        study.new_account("ana")
        study.new_account("ben")
        phone.storage.version = "1.1.0"
        with pytest.raises(
            NeedsPerson, match=r"ana is paused: the app has changed \(app version was 1\.0\.0"
        ):
            study.run(path, yes=True)
        assert "of which you sign in to 0" in rehearsal.told[-1]
        assert study.store.experiments()[0].provenance["pinning script sha256"] == sha256(script)
        assert [event.kind for event in study.store.events("ana")].count("onboarding") == 3

        study.account("ana").resume()
        script.write_text("// another")
        study.run(path)
        assert [feed.state for feed in study.store.feeds(1)] == ["done", "done"]
        changes = [event.detail for event in study.store.events() if event.kind == "changed"]
        assert changes == [f"pinning script sha256 is now {sha256(script)}"]
        assert study.account("ana").fetch_feed(1)  # it starts under Frida, and then goes to the parking link

        def scroll_by_hand(_):
            phone.automate("swipe", [0, 2000, 0, 0, 2])
            phone.stop_app()

        with study.account("ana").session() as (session, _):
            session.attend(scroll_by_hand)
        assert study.store.events("ana")[-1].kind == "attended"
    assert not phone.app and not other.app and not phone.frida_running


def test_nobody_is_left_waiting_at_a_device_whose_traffic_cant_arrive(rehearsal):
    rehearsal.lend("PHONE", "pinned")
    rehearsal.impatient()
    with rehearsal.study() as study, pytest.raises(CaptureError, match="TLS refused"):
        study.new_account("ana")
    assert "Sign up or log in as ana on PHONE" in rehearsal.told[-1]


@pytest.mark.parametrize(
    ("top", "error", "message"),
    [
        ({"purpose": " "}, InputError, "names its purpose and its account budget"),
        ({"accounts": None}, InputError, "names its purpose and its account budget"),
        ({"accounts": 7}, StudyError, "needs 8 more, which is over its budget of 7"),
    ],
)
def test_a_study_needs_a_purpose_and_keeps_to_its_budget(rehearsal, top, error, message):
    rehearsal.configure(top)
    with rehearsal.study() as study:
        with pytest.raises(error, match=message):
            study.run(load_design("relapse", runs=1), topic="fitness", classifier="keywords", yes=True)
        assert not study.store.accounts()


def test_a_real_study_is_checked_before_anything_starts(rehearsal):
    rehearsal.configure({"rehearsal": None, "profile": None})
    with rehearsal.study() as study:
        assert not study.simulated
        with pytest.raises(InputError, match="region DE has no proxy"):
            study.new_account("ana", region="DE")
        with pytest.raises(InputError, match="doesn't say where it does"):
            study.run("clone-check", topic="fitness", classifier="keywords", yes=True)
    rehearsal.configure({"rehearsal": True})
    with rehearsal.study() as study, pytest.raises(StudyError, match="holds real data"):
        study.new_account("ana")
    assert not (rehearsal.folder / "avd").exists()


def test_a_missing_sdk_is_told_before_all_else(rehearsal):
    shutil.rmtree(rehearsal.folder / "stand-in")
    rehearsal.configure({"purpose": None})
    with rehearsal.study() as study, pytest.raises(DeviceError, match="No Android SDK was found at"):
        study.run("relapse", topic="fitness")


def test_the_plan_counts_what_a_run_really_shows_and_sends(relapse_folder):
    videos, requests, hours = estimate(load_design("relapse", runs=2, n=30), pace=2)
    with Store(relapse_folder) as store:
        shown = sum(
            store.count_shown(feed.id, source) for feed in store.feeds(1) for source in ("feed", "search")
        )
    flows = read_recording(sorted(relapse_folder.glob("captures/*/*.flows")))
    assert videos == shown
    assert requests == pytest.approx(sum(flow.origin == "clone" for flow in flows), rel=0.3)
    assert estimate(load_design("relapse", runs=2, n=30), pace=0.1).hours > hours
