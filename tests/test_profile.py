import pytest
from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tests.recordings import recorded
from tiktok_mobile.app_files import load_dictionary
from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import load_profile
from tiktok_mobile.traffic.codec import Codec

KEY, IV = bytes(range(16)), bytes(range(16, 32))


def own(tmp_path, text):
    (tmp_path / "mine.toml").write_text(f'extends = "tiktok"\n{text}')
    return load_profile(tmp_path / "mine.toml")


def encrypt(plain, mode):
    if mode == "gcm":
        return AESGCM(KEY).encrypt(IV, plain, None)
    if mode != "ctr":
        padder = padding.PKCS7(128).padder()
        plain = padder.update(plain) + padder.finalize()
    return (
        Cipher(algorithms.AES(KEY), {"cbc": modes.CBC(IV), "ctr": modes.CTR(IV), "ecb": modes.ECB()}[mode])
        .encryptor()
        .update(plain)
    )


@pytest.mark.parametrize("mode", ["cbc", "ctr", "ecb", "gcm"])
def test_an_encrypted_dictionary_decodes_a_recording(tmp_path, codec, mode):
    (tmp_path / "dict.enc").write_bytes(encrypt(load_dictionary(codec.profile.dictionary), mode))
    profile = own(
        tmp_path, f'[dictionary]\npath = "dict.enc"\nkey = "{KEY.hex()}"\niv = "{IV.hex()}"\nmode = "{mode}"'
    )
    assert list(map(Codec(profile).decode, recorded())) == list(map(codec.decode, recorded()))


def test_a_wrong_key_and_a_missing_file_name_their_fixes(tmp_path):
    profile = own(tmp_path, f'[dictionary]\npath = "dict.enc"\nkey = "{IV.hex()}"\niv = "{IV.hex()}"')
    with pytest.raises(InputError, match="is missing"):
        load_dictionary(profile.dictionary)
    (tmp_path / "dict.enc").write_bytes(encrypt(b"words", "cbc"))
    with pytest.raises(InputError, match="Check key, iv and mode"):
        load_dictionary(profile.dictionary)


def test_a_mistyped_key_is_not_echoed(tmp_path):
    with pytest.raises(InputError, match=r"dictionary\.key") as caught:
        own(tmp_path, '[dictionary]\npath = "d"\nkey = "0123456789abcdefZZ"')
    assert "0123456789" not in str(caught.value)


def test_a_profile_changes_only_what_it_names(tmp_path):
    profile = own(tmp_path, '[endpoints]\nfeed = ["/new/"]\n[selectors.de]\npark = [{ desc = "Profil" }]')
    assert (Codec(profile).endpoint("/new"), Codec(profile).endpoint("/service/2/app_log/")) == (
        "feed",
        "app_log",
    )
    assert profile.selectors_for("de-AT").caption == profile.selectors_for("").caption
    assert profile.digest() != load_profile().digest() == own(tmp_path, "").digest()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[traffic]\ncloned = ["like"]', r"traffic\.cloned\[1\]"),
        ("[gestures]\nswipe_step = 3", r"gestures\.swipe_step: no such key"),
        ("[selectors.en]\npark = [{}]", "match everything"),
        ('[signing.native]\nmodule = "a.so"', "either symbol or offset"),
    ],
)
def test_mistakes_are_named_by_key(tmp_path, text, named):
    with pytest.raises(InputError, match=named):
        own(tmp_path, text)


def test_a_profile_that_extends_itself(tmp_path):
    (tmp_path / "loop.toml").write_text('extends = "loop.toml"')
    with pytest.raises(InputError, match="extends itself"):
        load_profile(tmp_path / "loop.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "TikTok"', "no app profile 'TikTok'"),
        ('[endpoints]\nextends = "tiktok"', "its first line"),
    ],
)
def test_a_missing_base_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_profile(tmp_path / "mine.toml")
