import shutil
import socket

import psutil
import pytest

from tiktok_mobile.android import emulators
from tiktok_mobile.android.sdk import Sdk, read_properties
from tiktok_mobile.errors import DeviceError, InputError, StudyError
from tiktok_mobile.study.devices import Devices


def states(devices):
    return {device.name: device.state for device in devices.list()}


def test_avds_boot_together_on_ports_of_their_own_and_outlast_the_command(rehearsal):
    first = rehearsal.android["first_port"]
    rehearsal.devices().create(count=2)
    config = read_properties(rehearsal.folder / "avd" / "phone-2.avd" / "config.ini")
    assert config["hw.ramSize"] == "3072" and "android-33/google_apis" in config["image.sysdir.1"]

    with socket.create_server(("127.0.0.1", first + 1)):  # another program has the first pair's adb port
        started = rehearsal.devices().start()
    assert {it.serial for it in started} == {f"emulator-{first + 2}", f"emulator-{first + 4}"}
    assert [phone.storage.version for phone in rehearsal.server.phones.values()] == ["1.0.0", "1.0.0"]

    rehearsal.devices().stop("phone-1")
    assert states(rehearsal.devices()) == {"phone-1": "stopped", "phone-2": "running"}
    assert [phone.device for phone in rehearsal.server.phones.values()] == ["phone-2"]


@pytest.mark.parametrize(
    ("quirk", "message"),
    [
        ("no_kvm", r"(?s)exited while booting. Turn on virtualisation.*/dev/kvm is missing"),
        ("never_boots", r"(?s)didn't boot within 0.7 s.*android.boot_seconds.*emulator-a.log ends"),
    ],
)
def test_a_failed_boot_shows_the_log_and_leaves_nothing_running(rehearsal, quirk, message):
    rehearsal.quirks(quirk)
    rehearsal.configure(boot_seconds=0.7 if quirk == "never_boots" else 60)
    devices = rehearsal.devices()
    devices.create("a")
    with pytest.raises(DeviceError, match=message):
        devices.start()
    assert states(rehearsal.devices()) == {"a": "stopped"}
    assert not [
        child for child in psutil.Process().children() if str(rehearsal.folder) in str(child.cmdline())
    ]


def test_an_emulator_that_ignores_its_console_is_killed(rehearsal, monkeypatch):
    monkeypatch.setattr(emulators, "STOP_SECONDS", 0.1)
    rehearsal.quirks("ignores_kill")
    devices = rehearsal.devices()
    devices.create("a")
    devices.start()
    pid = rehearsal.emulators.running("a").process.pid
    devices.stop()
    assert not psutil.pid_exists(pid)


def test_a_process_that_inherited_an_emulators_id_is_left_alone(rehearsal):
    rehearsal.devices().create("a")
    with psutil.Popen(["sleep", "30"]) as other:
        (rehearsal.folder / "avd" / "a.running").write_text(f"pid={other.pid}\nport=5554\nkept=True\n")
        assert [it.state for it in rehearsal.devices().stop()] == ["stopped"]
        assert other.poll() is None
        other.kill()


def test_a_copied_study_boots_its_own_disks(rehearsal, tmp_path):
    rehearsal.devices().create("a")
    copy = shutil.copytree(rehearsal.folder, tmp_path / "copy")
    shutil.rmtree(rehearsal.folder / "avd")
    devices = Devices(copy)
    try:
        assert [it.state for it in devices.start()] == ["running"]
    finally:
        devices.stop()


def test_too_many_are_refused_before_any_starts(rehearsal):
    rehearsal.configure(max_running=1)
    rehearsal.devices().create("a", "b")
    with pytest.raises(StudyError, match="start 2 emulators, and there is room for 1"):
        rehearsal.devices().start()
    assert not rehearsal.server.phones


def test_a_borrowed_emulator_keeps_its_serial_while_it_is_off(rehearsal):
    first = rehearsal.android["first_port"]
    rehearsal.configure(devices=[f"emulator-{first}"], avd="android-13")
    assert rehearsal.pool().emulators.free_ports()[0] == first + 2


@pytest.mark.parametrize(
    ("quirk", "profile", "message"),
    [
        ("licence", "", "licence of system-images.* is yours to accept. Run `.*sdkmanager --licenses`"),
        ("no_java", "", "needs Java 17"),
        ("", 'image = "system-images;android-33;gogle;{abi}"', "(?s)didn't install.*Failed to find package"),
        ("", 'device = "pixel_99"', "(?s)didn't create a.*No device found matching"),
    ],
)
def test_a_failed_creation_says_what_to_do(rehearsal, quirk, profile, message):
    rehearsal.quirks(quirk)
    (rehearsal.folder / "mine.toml").write_text(profile)
    rehearsal.configure(avd="mine.toml")
    with pytest.raises(DeviceError, match=message):
        rehearsal.devices().create("a")
    assert not rehearsal.devices().list()


def test_names_are_checked(rehearsal):
    devices = rehearsal.devices()
    devices.create("a")
    for name, message in (("A", "already has"), ("../a", "can't name"), ("-f", "can't name")):
        with pytest.raises(InputError, match=message):
            devices.create(name)
    with pytest.raises(InputError, match="no device 'b'"):
        devices.stop("b")


def test_a_missing_tool_is_named(rehearsal):
    (rehearsal.folder / "stand-in" / "sdk" / "emulator" / "emulator").unlink()
    with pytest.raises(DeviceError, match=r"has no emulator. Install it with `sdkmanager emulator`"):
        rehearsal.devices()


def test_the_newest_command_line_tools_are_used(rehearsal):
    root = rehearsal.folder / "stand-in" / "sdk"
    for release in ("9.0", "12.0"):
        shutil.copytree(root / "cmdline-tools" / "latest", root / "cmdline-tools" / release)
    sdk = Sdk(root, root, rehearsal.server.port)
    assert "latest" in sdk.tool("avdmanager")
    shutil.rmtree(root / "cmdline-tools" / "latest")
    assert "12.0" in sdk.tool("avdmanager")


def test_an_adb_of_another_version_is_never_let_near_the_server(rehearsal):
    rehearsal.lend()
    adb = rehearsal.folder / "stand-in" / "sdk" / "platform-tools" / "adb"
    adb.write_text(f'#!/bin/sh\necho "$@" >> {adb}.calls\necho Android Debug Bridge version 1.0.39\n')
    with pytest.raises(DeviceError, match="version 41, and the SDK's adb, version 39, would kill it"):
        rehearsal.devices().start("PHONE")
    assert adb.with_suffix(".calls").read_text() == "version\n"
