import tracemalloc

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.errors import DecodeError
from tiktok_mobile.traffic import packing
from tiktok_mobile.traffic.packing import APP_ZSTD, pack, unpack

PACKINGS = ["gzip", "deflate", "br", "zstd", APP_ZSTD]
DICTIONARY = zstandard.ZstdCompressionDict(b"some words that recur in every body")


@given(st.binary(max_size=3000), st.sampled_from(PACKINGS))
def test_round_trip(plain, name):
    assert unpack(pack(plain, name, DICTIONARY), name, DICTIONARY) == plain


@pytest.mark.parametrize("name", PACKINGS)
def test_a_cut_body_is_refused(name):
    with pytest.raises(DecodeError, match="cut off"):
        unpack(pack(bytes(range(256)) * 4, name, DICTIONARY)[:-9], name, DICTIONARY)


@pytest.mark.parametrize("name", ["gzip", "br", "zstd"])
def test_a_bomb_is_refused_before_it_has_grown(name, monkeypatch):
    bomb = pack(bytes(200 * 2**20), name, None)
    monkeypatch.setattr(packing, "MAX_BODY_BYTES", 2**20)
    tracemalloc.start()
    with pytest.raises(DecodeError, match="over the limit"):
        unpack(bomb, name, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 160 * 2**20
