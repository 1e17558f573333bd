import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Account
from tiktok_mobile.store import Store
from tiktok_mobile.study.init import initialise
from tiktok_mobile.study.settings import load_settings


def load(folder, text):
    (folder / "tmobile.toml").write_text(text, encoding="utf-8")
    return load_settings(folder)


@pytest.mark.parametrize(
    ("text", "simulated"),
    [
        ("", True),
        ('purpose = "Only a note"', True),
        ("[android]", False),
        ("web.real = true", False),
        ("rehearsal = true\n[android]", True),
    ],
)
def test_a_study_is_real_if_it_names_something_real(tmp_path, text, simulated):
    assert load(tmp_path, text).simulated is simulated


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('android.devices = ["A", "A"]', "list each once"),
        ('android.devices = [{ serial = "A", adb = "lab:5037" }]', "needs a proxy_port.*ssh -N -L"),
        ('android.devices = "A"', "android.devices"),
        ("android.max_running = 17", "android.max_running"),
        ("android.first_port = 5555", "multiple of 2"),
        ('android.time_zones.default = "Berlin"', "such as Europe/Berlin"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize(
    "line",
    [
        'proxies.DE = "socks5://me:hunter2@host:1"',
        'proxies.DE = "http://me:hunter2/x@host:1"',
        'proxies.DE = "http://me:123/hunter2@host:1"',
        'proxies.DE = "http://me:123#hunter2@host:1"',
        'proxies = "http://me:hunter2@host:1"',
        'proxy = "http://me:hunter2@host:1"',
    ],
)
def test_a_proxys_password_is_never_echoed(tmp_path, line):
    with pytest.raises(InputError) as refused:
        load(tmp_path, line)
    assert "hunter2" not in str(refused.value)


def test_a_proxy_is_chosen_by_name_then_region_then_default(tmp_path):
    loaded = load(tmp_path, 'proxies = { ana = "http://a:1", DE = "http://d:1", default = "http://x:1" }')
    accounts = Account("ana", region="DE"), Account("ben", region="DE"), Account("ben")
    assert [loaded.proxy_for(it) for it in accounts] == ["http://a:1", "http://d:1", "http://x:1"]
    with pytest.raises(InputError, match="FR has no proxy"):
        loaded.proxy_for(Account("ben", region="FR"))


def test_init_leaves_a_real_study_and_says_what_is_missing(tmobile, tmp_path, monkeypatch):
    monkeypatch.setenv("ANDROID_HOME", str(tmp_path / "nowhere"))
    steps = tmobile("init").stdout
    assert "1. No Android SDK" in steps and "set purpose, accounts, android.apk" in steps
    loaded = load_settings(tmp_path / "study")
    assert not loaded.simulated and loaded.load_profile().packages
    assert "No Android SDK" in tmobile("emulator", "create", status=1).stderr


def test_each_commented_line_of_the_template_is_a_valid_setting(tmp_path):
    initialise(tmp_path)
    text = (tmp_path / "tmobile.toml").read_text().replace("HOST:PORT", "host:8080")
    loaded = load(tmp_path, re.sub(r"(?m)^# (\w+ = )", r"\1", text))
    assert loaded.android.devices[1].proxy_port == 8101 and loaded.android.apk == tmp_path / "tiktok.apk"
    assert loaded.android.model_fields_set == set(type(loaded.android).model_fields)


def test_paths_start_from_the_studys_folder_or_a_home(tmp_path):
    loaded = load(
        tmp_path, 'profile = "~no-such-user/a.toml"\nweb.profile = "~/w"\nandroid.avd = "android-14"'
    )
    assert (loaded.web.profile, loaded.android.avd) == (Path.home() / "w", "android-14")
    with pytest.raises(InputError, match=re.escape(f"Can't read {tmp_path}/~no-such-user")):
        loaded.load_profile()


def test_a_study_of_the_website_needs_no_sdk(tmp_path):
    done = initialise(tmp_path, web=True, purpose="Audit", accounts=2)
    loaded = load_settings(tmp_path)
    assert (loaded.simulated, loaded.android, len(done.next_steps)) == (False, None, 2)


def test_init_overwrites_nothing_and_keeps_real_data_from_simulated(tmp_path):
    Store.open_or_create(tmp_path, simulated=True).close()
    with pytest.raises(StudyError, match="never share a study"):
        initialise(tmp_path)
    initialise(tmp_path, rehearse=True)
    with pytest.raises(StudyError, match="already exists"):
        initialise(tmp_path, rehearse=True)


@settings(max_examples=15)
@given(st.text())
def test_any_purpose_stays_text(tmp_path_factory, purpose):
    initialise(folder := tmp_path_factory.mktemp("init"), purpose=purpose, web=True)
    assert tomllib.loads((folder / "tmobile.toml").read_text(encoding="utf-8"))["purpose"] == purpose


def test_settings_under_a_name_that_notepad_gave_are_not_ignored(tmp_path):
    (tmp_path / "tmobile.toml.txt").write_text("[android]")
    with pytest.raises(InputError, match=r"Rename it to tmobile\.toml"):
        load_settings(tmp_path)
