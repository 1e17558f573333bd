import json
import re
from urllib.parse import quote

from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.sandbox.posts import unknown_field
from tiktok_mobile.traffic.body import Body
from tiktok_mobile.traffic.protobuf_fields import varint
from tiktok_mobile.traffic.substitution import Substitution

tokens = st.text("ghijklmnopqrstuvwxyz", min_size=8, max_size=200)
numbers = st.integers(2**41, 2**63 - 1)


def request(codec, token, device):
    """Both values stand in a known field, and two levels down in an unknown one."""
    inner = (
        unknown_field(2, f"x={token}&y=1".encode())
        + varint(3 << 3)
        + varint(device)
        + unknown_field(4, b"\xff\xfe")
    )
    inner += varint(5 << 3 | 1) + device.to_bytes(8, "little")
    known = codec.feed_request(count=8, cdid=token, device_id=device).SerializeToString()
    return known + unknown_field(900, unknown_field(1, inner))


@given(tokens, tokens, numbers, numbers)
def test_protobuf_stays_whole_when_a_value_changes_length(codec, old, new, old_id, new_id):
    body = Body.parse(request(codec, old, old_id), "", codec.feed_request)
    rewritten = Substitution({old: new, str(old_id): str(new_id)}).in_body(body)
    assert rewritten == request(codec, new, new_id)


def test_values_are_found_however_they_are_spelt():
    old, new = "ab/cd+ef==", "12/34+56=="
    swap = Substitution({old: new})
    for spell in (
        str,
        str.upper,
        lambda it: quote(it, safe=""),
        lambda it: json.dumps(it).replace("/", "\\/"),
    ):
        assert swap.in_text(f"a={spell(old)};") == f"a={spell(new)};"
        assert swap.find(spell(old).encode()) == {old}


@given(st.sets(st.text("xy", min_size=1, max_size=6), min_size=1), st.text("xy"))
def test_the_longest_value_wins(values, text):
    plain = re.compile("|".join(sorted(values, key=len, reverse=True)))
    assert Substitution(dict.fromkeys(values, "")).find(text.encode()) == set(plain.findall(text))


def test_a_new_value_is_not_replaced_again():
    assert Substitution({"aaaaaaaa": "bbbbbbbb", "bbbbbbbb": "cccccccc"}).in_text("aaaaaaaa") == "bbbbbbbb"


def test_an_edit_leaves_the_rest_of_a_form_as_it_was_written():
    form = Body("a=%7e+x&b&ts=1&gone=2&c=%E2%9C%93")
    form.edit({"ts": lambda _: 2, "gone": lambda _: None, "a": lambda value: value})
    assert form.plain() == b"a=%7e+x&b&ts=2&c=%E2%9C%93"
