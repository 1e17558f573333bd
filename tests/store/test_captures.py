import json
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mitmproxy import io
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.io import tnetstring
from mitmproxy.test import tflow

from tests.datasets.test_recordings import FEED, write_har
from tests.recordings import FRESH, SOURCE, recorded
from tiktok_mobile.errors import DecodeError
from tiktok_mobile.store import tnetstrings
from tiktok_mobile.store.captures import CutOff, FlowFile, read_capture


def by_mitmproxy(path):
    with path.open("rb") as file:
        return list(io.FlowReader(file).stream())


def test_mitmproxy_reads_what_we_write_and_we_what_it_writes(tmp_path):
    with closing(FlowFile((tmp_path / "ours").open("wb"))) as file:
        for exchange in recorded():
            file.add(exchange)
    flows = by_mitmproxy(tmp_path / "ours")
    assert [flow.request.url for flow in flows] == [it.request.url for it in recorded()]
    assert all("Simulated" in flow.comment for flow in flows)
    with (tmp_path / "theirs").open("wb") as out:
        for flow in [tflow.ttcpflow(), *flows]:
            io.FlowWriter(out).add(flow)
    assert recorded(tmp_path / "theirs") == recorded()


def test_a_har_from_mitmproxy_holds_the_same_videos_and_signals(tmp_path, codec):
    har = SaveHar().make_har(by_mitmproxy(SOURCE))
    (tmp_path / "capture.json").write_text("\ufeff" + json.dumps(har, indent=1))
    from_har, from_flows = (
        [codec.decode(it) for it in recorded(path)] for path in (tmp_path / "capture.json", SOURCE)
    )
    assert [(it.page, it.signals) for it in from_har] == [(it.page, it.signals) for it in from_flows]


def test_whole_flows_before_a_cut_are_read(tmp_path):
    (tmp_path / "cut").write_bytes(SOURCE.read_bytes()[:-10])
    read = []
    with pytest.raises(CutOff, match=f"after {len(recorded()) - 1} whole flows"):
        read.extend(read_capture(tmp_path / "cut"))
    assert read == recorded()[:-1]


@pytest.mark.parametrize(
    "text", ['{"log": {"entries": [{"request"', '{"log": {"entries": [3]}}', '{"log": {}}']
)
def test_a_broken_har(tmp_path, text):
    (tmp_path / "a.har").write_text(text)
    with pytest.raises(DecodeError, match="not a whole HAR"):
        recorded(tmp_path / "a.har")


def test_a_browsers_inline_pictures_are_passed_over_and_a_bad_port_is_damage(tmp_path):
    har = write_har(tmp_path / "a.har", ("data:image/png;base64,AAAA", b""), (FEED, b""))
    assert [it.request.url for it in recorded(har)] == [FEED]
    with pytest.raises(DecodeError, match="not a whole HAR"):
        recorded(write_har(har, ("https://api.test.invalid:x/", b"")))


def test_an_older_mitmproxys_flow_is_migrated(tmp_path):
    state = by_mitmproxy(SOURCE)[0].get_state() | {"version": 20}
    (tmp_path / "old").write_bytes(tnetstring.dumps(state))
    assert recorded(tmp_path / "old") == recorded()[:1]


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
        max_leaves=8,
    )
)
def test_our_encoding_is_mitmproxys(value):
    assert tnetstrings.loads(tnetstring.dumps(value)) == tnetstring.loads(tnetstrings.dumps(value)) == value


def test_a_flow_that_claims_a_terabyte_is_refused(tmp_path):
    (tmp_path / "huge").write_bytes(b"999999999999:1:x")
    with pytest.raises(CutOff):
        recorded(tmp_path / "huge")


@given(st.integers(0, FRESH.stat().st_size), st.binary(min_size=1, max_size=3))
def test_damage_anywhere_is_our_error_or_none(tmp_path_factory, codec, at, noise):
    data = FRESH.read_bytes()
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(
        data[:at] + noise + data[at + len(noise) :]
    )
    decoded = []
    with suppress(DecodeError):
        decoded.extend(map(codec.decode, read_capture(path)))
    assert len(decoded) <= len(recorded(FRESH))
