import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.android.apk import Apk
from tiktok_mobile.errors import DeviceError, InputError
from tiktok_mobile.sandbox.sdk.kit import write_apk


@pytest.fixture
def splits(tmp_path):
    (folder := tmp_path / "my splits").mkdir()
    write_apk(folder / "base.apk", (), needs_split=True)
    write_apk(folder / "config.en.apk", (), split="en")
    for abi in ("arm64-v8a", "armeabi-v7a"):
        write_apk(folder / f"config.{abi}.apk", [abi], split=abi)
    return folder


def install(rehearsal, path, **model):
    phone = rehearsal.lend(**model)
    rehearsal.configure(apk=str(path))
    rehearsal.devices().start("PHONE")
    return phone


def test_a_folder_of_splits_goes_without_the_other_abis(rehearsal, splits):
    phone = install(rehearsal, splits, abis=["arm64-v8a", "armeabi-v7a"])
    assert (phone.storage.abi, len(phone.session)) == ("arm64-v8a", 3)


def test_a_bundle_is_unpacked_whatever_its_members_are_called(rehearsal, splits, tmp_path):
    with zipfile.ZipFile(bundle := tmp_path / "app.xapk", "w") as archive:
        for path in splits.iterdir():
            archive.write(path, f"../../{path.name}")
        archive.write(splits / "base.apk", "standalones/whole.apk")
    phone = install(rehearsal, bundle, abis=["armeabi-v7a"])
    assert (phone.storage.abi, len(phone.session)) == ("armeabi-v7a", 3)


def test_a_base_alone_is_explained(rehearsal, splits):
    with pytest.raises(DeviceError, match=r"(?s)only the base of a split app.*MISSING_SPLIT"):
        install(rehearsal, splits / "base.apk")


def test_abis_are_compared_before_anything_is_sent(rehearsal, splits):
    with pytest.raises(
        DeviceError, match=r"built for arm64-v8a, armeabi-v7a, and the device runs x86_64.*a phone"
    ):
        install(rehearsal, splits, abis=["x86_64"])
    assert not rehearsal.server.phones["PHONE"].session


def test_another_app_is_noticed(rehearsal, tmp_path):
    with pytest.raises(InputError, match=r"installed none of com\.zhiliaoapp"):
        install(rehearsal, write_apk(tmp_path / "other.apk", package="org.example"))


def test_an_aab_and_an_empty_folder_are_explained(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.apk"):
        Apk(tmp_path)
    with zipfile.ZipFile(tmp_path / "app.aab", "w") as archive:
        archive.writestr("base/manifest/AndroidManifest.xml", "")
    with pytest.raises(InputError, match="bundletool"):
        Apk(tmp_path / "app.aab")


def test_a_damaged_bundle_gives_only_our_errors(splits, tmp_path):
    with zipfile.ZipFile(bundle := tmp_path / "app.apks", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(splits / "config.arm64-v8a.apk", "a.apk")
    whole, refused = bundle.read_bytes(), []

    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=4))
    def damage(at, noise):
        bundle.write_bytes(whole[:at] + noise + whole[at + len(noise) :])
        try:
            with Apk(bundle).parts(["arm64-v8a"]) as parts:
                assert len(parts) == 1
        except InputError:
            refused.append(at)

    damage()
    assert refused
