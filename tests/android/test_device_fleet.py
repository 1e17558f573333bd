"""Devices made ready for accounts. No traffic flows here, so a listener is only its port and certificate."""

import lzma
import socket
from contextlib import ExitStack, contextmanager

import frida
import pytest
from msgspec.structs import replace

from tiktok_mobile.android.fleet import PROBE
from tiktok_mobile.android.frida_server import remote_device, serving
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.errors import DeviceError, InputError, NeedsPerson, StudyError
from tiktok_mobile.records import Account, Event
from tiktok_mobile.sandbox.phone import PACKAGE
from tiktok_mobile.sandbox.sdk.handset import AD_ID_FILE, Model
from tiktok_mobile.sandbox.sdk.kit import write_apk, write_frida_server
from tiktok_mobile.study.devices import open_fleet

ANA = Account("ana", device="PHONE")
SIGNED_IN = replace(ANA, created_ms=1)


@pytest.fixture
def run(rehearsal, ca_file):
    @contextmanager
    def running(account=ANA, port=9):
        with (
            rehearsal.study() as study,
            open_fleet(study).run(account, Listener(port, ca_file, None)) as ready,
        ):
            yield ready

    return running


@pytest.fixture
def visit(run):
    def visiting(account=ANA):
        with run(account):
            pass

    return visiting


def snapshot(phone):
    zone = phone.properties["persist.sys.timezone"]
    return (
        dict(phone.settings),
        phone.locale,
        zone,
        phone.trusted(),
        phone.rules[:],
        phone.reversed,
        phone.is_root,
    )


@pytest.mark.parametrize("api", [33, 34])
def test_a_borrowed_phone_is_set_up_and_put_back(rehearsal, run, ca_file, api):
    phone = rehearsal.lend(api=api)
    phone.settings["global http_proxy"] = "office:3128"
    rehearsal.configure(time_zones={"DE": "Europe/Berlin", "default": "Asia/Tokyo"})
    before = snapshot(phone)
    with run(replace(ANA, language="de", region="DE"), port=8123):
        assert (phone.language, phone.properties["persist.sys.timezone"]) == ("de", "Europe/Berlin")
        assert (phone.proxy_port(), phone.trusted(), len(phone.rules)) == (8123, ca_file.read_text(), 2)
    assert snapshot(phone) == before


def test_settings_left_by_a_lost_connection_are_put_back_later(rehearsal, run):
    phone = rehearsal.lend()
    phone.settings["global http_proxy"] = "office:3128"
    before = snapshot(phone)
    with run():
        del rehearsal.server.phones["PHONE"]
    assert "tmobile emulator stop PHONE" in rehearsal.told[-1] and phone.rules
    rehearsal.server.phones["PHONE"], phone.reversed = phone, {}
    rehearsal.devices().stop("PHONE")
    assert snapshot(phone) == before


def test_a_mount_from_an_earlier_boot_is_not_taken_from_its_new_owner(rehearsal, run):
    phone = rehearsal.lend()
    with run():
        rehearsal.server.unplug("PHONE")
    phone = rehearsal.server.plug("PHONE", Model())
    phone.covered.append({})
    rehearsal.devices().stop()
    assert phone.covered and phone.settings["global http_proxy"] == ":0"


def test_a_phone_on_another_machine_reaches_the_proxy_through_its_fixed_port(rehearsal, run):
    address, tunnel = f"localhost:{rehearsal.server.port}", rehearsal.android["first_port"]
    phone = rehearsal.server.plug("FAR", Model())
    rehearsal.configure(devices=[{"serial": "FAR", "adb": address, "proxy_port": tunnel}])
    with (
        socket.create_server(("127.0.0.1", 0)) as proxy,
        run(replace(ANA, device=f"FAR@{address}"), proxy.getsockname()[1]),
        socket.create_connection(("127.0.0.1", phone.proxy_port())) as client,
    ):
        client.sendall(b"CONNECT")
        with proxy.accept()[0] as arrived:
            assert (phone.proxy_port(), arrived.recv(7)) == (tunnel, b"CONNECT")


def test_a_closed_tunnel_is_named(rehearsal):
    port = rehearsal.android["first_port"]
    rehearsal.configure(devices=[{"serial": "FAR", "adb": f"127.0.0.1:{port}", "proxy_port": port + 1}])
    assert rehearsal.devices().list()[0].state == "no adb server"
    with pytest.raises(DeviceError, match=r"No adb server answers at .* open the tunnel"):
        rehearsal.devices().reset(f"FAR@127.0.0.1:{port}")


@pytest.mark.parametrize(
    ("quirk", "message"),
    [
        ("unauthorized", "Accept the USB debugging prompt"),
        ("production", "production builds.*google_apis image"),
    ],
)
def test_a_device_that_cant_be_used_says_why(rehearsal, visit, quirk, message):
    rehearsal.lend("PHONE", quirk)
    rehearsal.configure(boot_seconds=1.5 if quirk == "production" else 0.1)
    with pytest.raises(DeviceError, match=message):
        visit()


def test_simulated_and_real_devices_are_refused_in_each_others_study(rehearsal, visit):
    phone = rehearsal.lend()
    del phone.properties["ro.tmobile.sandbox"]
    with pytest.raises(StudyError, match="PHONE is a real device"):
        visit()
    phone.properties["ro.tmobile.sandbox"] = "1"
    rehearsal.configure({"rehearsal": None})
    with pytest.raises(StudyError, match="PHONE is a sandbox phone"):
        visit()
    assert not phone.is_root and not phone.storage.package


def test_an_app_that_may_hold_someones_account_is_wiped_only_on_request(rehearsal, visit):
    phone = rehearsal.lend()
    phone.storage.package, phone.storage.version, phone.data.app.launches = PACKAGE, "1.0.0", 5
    with pytest.raises(StudyError, match="tmobile emulator reset PHONE"):
        visit()
    assert phone.data.app.launches == 5
    rehearsal.devices().reset("PHONE")
    visit()
    assert phone.data.app.launches == 0


def test_a_device_that_was_probed_can_still_take_an_account(rehearsal, visit):
    rehearsal.lend()
    for account in (replace(ANA, name=PROBE), replace(ANA, name=PROBE), ANA):
        visit(account)
    assert rehearsal.devices().list()[0].account == "ana"


def test_another_device_under_the_same_serial_is_refused(rehearsal, visit):
    rehearsal.lend()
    visit()
    rehearsal.server.plug("PHONE", Model(avd="someone-elses"))
    with pytest.raises(StudyError, match="no longer the device that ana signed in on"):
        visit(SIGNED_IN)


def test_a_device_of_another_study_is_refused(rehearsal, visit):
    rehearsal.lend()
    visit()
    (rehearsal.folder / "devices" / "PHONE.json").unlink()
    with pytest.raises(StudyError, match="account of another study"):
        visit()


def test_a_reset_needs_the_account_retired_and_then_frees_the_device(rehearsal, visit):
    phone = rehearsal.lend()
    visit()
    ad_id = phone.storage.ad_id
    with rehearsal.study() as study:
        study.store.save_account(SIGNED_IN)
    with pytest.raises(StudyError, match="tmobile account retire ana"):
        rehearsal.devices().reset("PHONE")
    with rehearsal.study() as study:
        study.account("ana").retire()
        with pytest.raises(StudyError, match=r"needs 1 more accounts.* 0 of the study's devices are free"):
            open_fleet(study).check(1, 1, False)
    assert rehearsal.devices().reset("PHONE")[0].account is None
    assert phone.storage.ad_id != ad_id
    with rehearsal.study() as study:
        assert open_fleet(study).provide("ben") == "PHONE"
    with pytest.raises(StudyError, match="was reset after ana signed in"):
        visit(SIGNED_IN)


@pytest.mark.parametrize(
    ("quirk", "fault"), [("stubborn_ad_id", "hasn't changed"), ("zero_ad_id", "is all zeros")]
)
def test_an_advertising_id_that_isnt_new_fails_the_reset(rehearsal, quirk, fault):
    phone = rehearsal.lend("PHONE", "su", quirk)
    phone.ask_ad_id()
    phone.boot_polls = phone._offline_calls = 0
    rehearsal.configure(boot_seconds=0.3)
    with pytest.raises(DeviceError, match=f"{fault}.*Reset advertising ID"):
        rehearsal.devices().reset("PHONE")
    assert "Reset it on the device now" in rehearsal.told[-1]


def test_two_devices_may_not_share_an_advertising_id(rehearsal):
    one, other = rehearsal.lend("ONE"), rehearsal.lend("OTHER", "su", "stubborn_ad_id")
    rehearsal.devices().reset("ONE")
    other.storage.ad_id, other.boot_polls, other._offline_calls = one.storage.ad_id, 0, 0
    rehearsal.configure(boot_seconds=0.2)
    with pytest.raises(DeviceError, match="one that this study has used"):
        rehearsal.devices().reset("OTHER")
    assert one.files[AD_ID_FILE] == other.files[AD_ID_FILE]


def test_a_changed_apk_is_installed_only_after_a_person_accepts_it(rehearsal, visit):
    phone = rehearsal.lend()
    visit()
    write_apk(rehearsal.folder / "stand-in" / "app.apk", version="2.0.0")
    with pytest.raises(NeedsPerson, match="APK sha256 was") as paused:
        visit(SIGNED_IN)
    assert phone.storage.version == "1.0.0"
    with rehearsal.study() as study:
        study.store.save_account(SIGNED_IN)
        study.store.add_event(Event("ana", 1, "resumed", paused.value.reason))
    visit(SIGNED_IN)
    assert phone.storage.version == "2.0.0"


@pytest.mark.parametrize(
    ("settings", "needs", "message"),
    [
        ({"max_running": 2}, (0, 6, False), "runs 6 devices at once, and there is room for 2"),
        ({"apk": None}, (1, 1, False), "New emulators need the app"),
        ({"frida_server": None}, (1, 1, True), f"need frida-server {frida.__version__}"),
    ],
)
def test_what_a_design_lacks_is_told_before_anything_starts(rehearsal, settings, needs, message):
    rehearsal.configure(**settings)
    with rehearsal.study() as study, pytest.raises((InputError, StudyError), match=message):
        open_fleet(study).check(*needs)
    assert not (rehearsal.folder / "avd").exists()


def test_avds_made_beforehand_are_used_first(rehearsal):
    rehearsal.devices().create("ben")
    with rehearsal.study() as study:
        fleet = open_fleet(study)
        study.store.save_account(Account("ana", device=fleet.provide("ana")))
        assert (study.account("ana").record.device, fleet.provide("ben")) == ("ben", "ben.2")


def test_an_avd_that_died_comes_back_with_its_account_and_is_set_up_anew(rehearsal, run, ca_file):
    rehearsal.devices().create("PHONE")
    with run():
        rehearsal.emulators.running("PHONE").process.kill()
    with run(SIGNED_IN, port=8123):
        [phone] = rehearsal.server.phones.values()
        assert (phone.data.boots, phone.proxy_port(), phone.trusted()) == (2, 8123, ca_file.read_text())
    assert not rehearsal.server.phones


def test_a_native_hook_in_translated_code_is_refused(rehearsal, run):
    rehearsal.lend(abis=["x86_64", "arm64-v8a"])
    write_apk(rehearsal.folder / "stand-in" / "app.apk", ["arm64-v8a"])
    with run() as ready, pytest.raises(InputError, match="translates the app's arm64-v8a code"):
        ready.open_signer(1)


@pytest.mark.parametrize("quirks", [(), ("su",)])
def test_frida_server_is_unpacked_reached_through_adb_and_removed(rehearsal, tmp_path, quirks):
    phone = rehearsal.lend("PHONE", *quirks)
    (packed := tmp_path / "frida-server.xz").write_bytes(
        lzma.compress(write_frida_server(tmp_path / "f").read_bytes())
    )
    with rehearsal.pool().open("PHONE") as system, serving(system, packed, remote_device) as device:
        assert device.type == "remote"
        with socket.create_connection(("127.0.0.1", int(device.id.rpartition(":")[2]))) as connection:
            connection.sendall(b"hello\n")
            assert connection.recv(6) == b"hello\n"
    assert not phone.frida_running and not [path for path in phone.files if "frida" in path]


@pytest.mark.parametrize(
    ("server", "quirks", "message"),
    [
        (
            {"release": "16.1.4"},
            (),
            f"version 16.1.4, and Frida here is {frida.__version__}.*-android-arm64.xz",
        ),
        ({"abi": "x86_64"}, (), "doesn't run on PHONE, which is arm64-v8a"),
        ({}, ("stuck_frida",), "started on PHONE and doesn't answer"),
    ],
)
def test_a_frida_server_that_doesnt_fit_is_explained(rehearsal, tmp_path, server, quirks, message):
    rehearsal.lend("PHONE", *quirks)
    with rehearsal.pool().open("PHONE") as system, ExitStack() as held:
        system.seconds = 0.1
        with pytest.raises((InputError, DeviceError), match=message):
            held.enter_context(serving(system, write_frida_server(tmp_path / "f", **server), remote_device))
