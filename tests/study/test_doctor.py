import json

import pytest

from tiktok_mobile.capture.diagnosis import require_feed
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import SystemClock
from tiktok_mobile.errors import CaptureError
from tiktok_mobile.store import Store
from tiktok_mobile.study.doctor import examine
from tiktok_mobile.study.probe import scratch_store


def broken(rehearsal):
    checkup = examine(rehearsal.folder)
    *sound, last = checkup.links
    assert not checkup.ok and {link.state for link in sound} == {"ok"}
    return f"{last.name}: {last.detail}"


def test_it_passes_in_an_empty_folder_and_leaves_it_empty(tmobile, tmp_path):
    checkup = json.loads(tmobile("doctor", "--json").stdout)
    assert checkup["ok"] and checkup["simulated"]
    assert [checkup["links"][-1][key] for key in ("name", "state")] == ["signed fetch", "ok"]
    assert not list(tmp_path.iterdir())


def test_every_link_holds_on_android_14_and_the_study_records_nothing(rehearsal):
    rehearsal.quirks("quic")
    rehearsal.configure(avd="android-14")
    links = {link.name: link for link in examine(rehearsal.folder).links}
    assert {link.state for link in links.values()} == {"ok"}, links
    assert "/apex/" in links["certificate"].detail and list(links)[-1] == "signed fetch"
    with Store(rehearsal.folder) as store:
        assert not store.accounts() and not rehearsal.server.phones


@pytest.mark.parametrize(
    ("quirk", "start"),
    [
        ("quic", "proxy: No connections"),
        ("pinned", "trust: TLS refused"),
        ("crashes", "app: The app has stopped"),
    ],
)
def test_it_tells_where_the_traffic_stops(rehearsal, quirk, start):
    rehearsal.lend("PHONE", quirk)
    rehearsal.configure(block_quic=False)
    rehearsal.impatient()
    assert (found := broken(rehearsal)).startswith(start)
    assert ("SIGSEGV" in found) == (quirk == "crashes")


@pytest.mark.parametrize(
    ("change", "start"),
    [
        ('endpoints.feed = ["/moved/"]', "feed: No feed"),
        ('selectors.en.for_you = [{ text = "Yours" }]', "selectors: Not on the screen: for_you."),
    ],
)
def test_it_tells_what_the_profile_gets_wrong(rehearsal, change, start):
    rehearsal.lend()
    (rehearsal.folder / "app.toml").write_text(
        f'extends = "sandbox"\ngestures.patience_seconds = 1\n{change}'
    )
    assert broken(rehearsal).startswith(start)


def test_an_error_in_the_pinning_script_is_fatal(rehearsal):
    phone = rehearsal.lend()
    (rehearsal.folder / "unpin.js").write_text("\nmissing();")
    rehearsal.configure(pinning_script="unpin.js")
    assert "unpin.js failed: ReferenceError: 'missing' is not defined (line 2)" in broken(rehearsal)
    assert not phone.data.app.launches


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({"sdk": "nowhere"}, "SDK: No Android SDK"),
        ({"apk": "nowhere.apk"}, "files: android.apk"),
        ({"boot_second": 1}, "settings: Mend"),
    ],
)
def test_it_starts_nothing_while_the_settings_are_wrong(rehearsal, settings, start):
    rehearsal.configure(**settings)
    checkup = examine(rehearsal.folder)
    assert not checkup.ok and f"{checkup.links[-1].name}: {checkup.links[-1].detail}".startswith(start)
    assert not (rehearsal.folder / "avd").exists()


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ({"requests": 3, "kept": 3, "upstream_failed": 3}, "3 got no answer"),
        ({"requests": 3, "kept": 2}, "no feed was decoded"),
        ({"requests": 3}, "none went to an endpoint"),
    ],
)
def test_no_feed_has_three_causes(counts, cause):
    with scratch_store(True) as store, pytest.raises(CaptureError, match=cause):
        require_feed(counts, Inbox(store, "ana", SystemClock()))
