import base64
import gzip
import hashlib
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tiktok_mobile.cloning.recording import learn_identity
from tiktok_mobile.profile import load_profile
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import capture_files, read_recording
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.coverage import survey
from tiktok_mobile.traffic.disguises import Disguises

DEVICE = "7281986300348026145"


@pytest.fixture(scope="module")
def capture(relapse_folder):
    with Store(relapse_folder) as store:
        return capture_files(relapse_folder, store.account("watch-topic").name)[-1]


@pytest.fixture(scope="module")
def flows(capture):
    return list(read_recording([capture]))


def with_parameter(flows, value):
    return [
        replace(it, request=replace(it.request, url=f"{it.request.url}&extra={quote(value)}")) for it in flows
    ]


def test_the_sandboxs_capture_is_covered_and_no_value_is_printed(tmobile, capture, flows, codec):
    text = tmobile("profile", "check", capture).stdout
    assert "app_log request: JSON, zstd with the app's dictionary" in " ".join(text.split())
    assert "FeedRequest 900" in text and "Nothing that this capture shows" in text
    assert not [value for value in learn_identity(codec, flows).latest().values() if value in text]


def test_a_missing_dictionary_is_a_gap(tmobile, capture):
    found = json.loads(tmobile("profile", "check", capture, "--profile", "tiktok", "--json", status=1).stdout)
    assert found["simulated"] and found["videos"] > 30
    assert ["tmobile profile dictionary" in gap for gap in found["gaps"]] == [True]


def test_a_moved_feed_is_found_by_its_content(flows):
    profile = load_profile("sandbox")
    endpoints = {name: paths for name, paths in profile.endpoints.items() if name not in ("feed", "search")}
    found = survey(Codec(profile.model_copy(update={"endpoints": endpoints})), flows)
    assert found.other_paths["/aweme/v2/feed/"] > 1
    assert found.gaps[0].startswith("No feed was decoded. Add to") and "/aweme/v2/feed/" in found.gaps[0]


def test_a_feed_is_missed_even_when_search_results_decode(flows):
    profile = load_profile("sandbox")
    endpoints = profile.endpoints | {"feed": ("/moved/",)}
    assert "No feed" in survey(Codec(profile.model_copy(update={"endpoints": endpoints})), flows).gaps[0]


@pytest.mark.parametrize(
    ("disguise", "name"),
    [
        (lambda it: it, None),
        (lambda it: base64.b64encode(f"d={it};".encode()).decode(), "base64"),
        (lambda it: hashlib.md5(it.encode()).hexdigest().upper(), "its MD5"),
        (lambda it: f"{int(it):x}", "hex"),
        (lambda it: base64.b64encode(gzip.compress(f'{{"did": {it}}}'.encode())).decode(), "gzip"),
    ],
)
def test_an_identifier_that_a_clone_would_carry_over_is_found(flows, codec, disguise, name):
    changed = with_parameter(flows[:12], disguise(learn_identity(codec, flows).latest()["device_id"]))
    gaps = [gap for gap in survey(codec, changed).gaps if "clone" in gap]
    assert bool(gaps) == bool(name)
    assert all("device_id in the parameter extra of" in gap and f"({name})" in gap for gap in gaps)


def test_a_steady_value_under_an_unknown_name_is_suspected(flows, codec):
    changed = with_parameter(flows, "0f8fad5b-d9cb-469f-a165-70867728950e")
    [gap] = survey(codec, changed).gaps
    assert "the parameter extra, which looks like an identifier" in gap


@given(
    st.binary(max_size=9),
    st.binary(max_size=9),
    st.sampled_from([base64.b64encode, base64.urlsafe_b64encode]),
)
def test_base64_is_seen_through_wherever_the_value_starts(before, after, encode):
    assert Disguises({DEVICE: "id"}).find(encode(before + DEVICE.encode() + after)) == {("id", "base64")}


@given(st.sampled_from([b"", b"\x1f\x8b\x08", b"H4sI"]), st.binary())
def test_noise_holds_no_identifier(start, noise):
    assert not Disguises({DEVICE: "id"}).find(start + noise)
