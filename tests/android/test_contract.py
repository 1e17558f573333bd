"""What we rely on of any device. It runs on stand-in phones, and with `--device SERIAL` on a real one.

A real device needs root and Google Play services. Its settings are put back, and no app is installed or wiped.
"""

import os
from xml.etree import ElementTree

import pytest

from tests.rehearsal import Rehearsal
from tiktok_mobile.android.pool import Pool
from tiktok_mobile.android.reset import PLAY_SERVICES
from tiktok_mobile.android.settings import AndroidSettings
from tiktok_mobile.android.system import QUIC_RULE, SCRATCH, SYSTEM_STORE, certificate_name
from tiktok_mobile.errors import DeviceError

STAND_INS = {"Android 13": {"api": 33}, "Android 14": {"api": 34}, "su": {}}


def pytest_generate_tests(metafunc):
    serial = metafunc.config.getoption("--device")
    metafunc.parametrize("device", [*STAND_INS, *([serial] if serial else [])], indirect=True, scope="module")


@pytest.fixture(scope="module")
def device(request, tmp_path_factory):
    """A pool, and the device's name in it."""
    folder = tmp_path_factory.mktemp("contract")
    if request.param not in STAND_INS:
        settings = AndroidSettings(devices=[request.param])
        yield Pool(folder, settings, ("none",), False, print), request.param
        return
    rehearsal = Rehearsal(folder)
    rehearsal.lend("PHONE", *["su"] * (request.param == "su"), **STAND_INS[request.param])
    yield rehearsal.pool(), "PHONE"
    rehearsal.close()


@pytest.fixture
def system(device):
    pool, name = device
    with pool.open(name) as opened:
        yield opened


def setting(system, name):
    return system.shell("settings", "get", "global", name)


def test_it_is_booted_and_rooted(system):
    assert system.phone.booted()
    assert system.shell("id", "-u") == "0"
    assert set(system.phone.abis()) <= {"arm64-v8a", "armeabi-v7a", "armeabi", "x86", "x86_64"}


def test_a_failed_command_has_a_status_and_is_named(system):
    assert system.run("cat", "/no/such/file")[0] == 1
    with pytest.raises(DeviceError, match="cat /no/such/file"):
        system.shell("cat", "/no/such/file")


def test_a_file_arrives_whole_under_an_awkward_name(system):
    path, data = f"{SCRATCH}/tmobile it's $HOME; é", os.urandom(150_000).hex()
    system.phone.push(data.encode(), path)
    assert system.shell("cat", path) == data
    system.shell("rm", "-f", path)
    assert system.run("cat", path)[0] == 1


def test_the_package_manager_tells_installed_from_missing(system):
    assert system.phone.has(PLAY_SERVICES)
    assert not system.phone.has("org.example.missing")


def test_the_proxy_is_set_and_put_back(system):
    before = setting(system, "http_proxy")
    system.set_proxy("127.0.0.1:9")
    assert setting(system, "http_proxy") == "127.0.0.1:9"
    system.undo()
    assert setting(system, "http_proxy") == (":0" if before == "null" else before)


def test_the_time_zone_and_screen_are_set_and_put_back(system):
    def state():
        names = ("auto_time_zone", "stay_on_while_plugged_in")
        return system.phone.getprop("persist.sys.timezone"), *(setting(system, name) for name in names)

    before = state()
    system.set_time_zone("Pacific/Chatham")
    system.stay_awake()
    assert state() == ("Pacific/Chatham", "0", "7")
    system.undo()
    assert state() == before


def test_the_language_is_set_and_put_back(system):
    before = system.shell("am", "get-config")
    system.set_language("fr-CA")
    assert "-fr-rCA" in system.shell("am", "get-config")
    system.undo()
    assert system.shell("am", "get-config") == before


def test_http3_is_rejected_and_allowed_again(system):
    system.block_quic()
    assert [system.run(it, "-w", "-C", *QUIC_RULE)[0] for it in ("iptables", "ip6tables")] == [0, 0]
    system.undo()
    assert [system.run(it, "-w", "-C", *QUIC_RULE)[0] for it in ("iptables", "ip6tables")] == [1, 1]


def test_the_certificate_is_added_and_taken_away(system, ca_file):
    pem = ca_file.read_bytes()
    path = f"{SYSTEM_STORE}/{certificate_name(pem)}"
    assert system.trust(pem).startswith("c8750f0d.0 in ")  # the name in mitmproxy's own guide
    assert system.shell("cat", path) == pem.decode().strip()
    system.undo()
    assert system.run("cat", path)[1] != pem.decode().strip()


def test_a_port_is_reversed_and_released(system):
    system.phone.reverse(28999)
    system.phone.remove_reverse(28999)
    with pytest.raises(DeviceError, match="adb reverse --remove"):
        system.phone.remove_reverse(28999)


def test_a_closed_port_is_noticed(system):
    assert not system.phone.listens(28998)


def test_the_screen_can_be_read(system):
    root = ElementTree.fromstring(system.phone.ui("dump", lambda ui: ui.dump_hierarchy()))
    assert next(root.iter("node")).get("bounds").startswith("[0,0]")
