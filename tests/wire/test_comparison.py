import pytest

from tiktok_mobile.protos import compile_protos
from tiktok_mobile.wire import compare
from tiktok_mobile.wire.comparison import Change


@pytest.fixture
def compared(tmp_path):
    def compile_text(text):
        (tmp_path / "schema.proto").write_text(f'syntax = "proto3"; {text}')
        return compile_protos(tmp_path)

    return lambda older, newer: compare(compile_text(older), compile_text(newer))


def test_renamed_messages_pair_by_their_fields_even_when_names_are_swapped(compared):
    result = compared(
        "message a { int32 id = 1; b log = 2; int32 gone = 3; E kind = 4; } message b { string text = 1; }"
        "enum E { NONE = 0; SOME = 1; }",
        "message b { string id = 1; a log = 5; int32 new = 6; F kind = 4; } message a { string text = 2; }"
        "enum F { NONE = 0; SOME = 2; } message c { string text = 1; }",
    )
    assert result.matches == [("a", "b"), ("b", "a")]
    assert result.changes == [
        Change("moved", "a", "log", 2, 5),
        Change("missing", "a", "gone", 3, None),
        Change("added", "a", "new", None, 6),
        Change("retyped", "a", "id", "int32", "string"),
        Change("moved", "E", "SOME", 1, 2),
        Change("moved", "b", "text", 1, 2),
    ]


def test_a_tie_is_reported_and_not_settled(compared):
    fields = "{ int32 x = 1; int32 y = 2; }"
    result = compared(
        f"message Point {fields} message Lone {{ bool on = 1; }}", f"message a {fields} message b {fields}"
    )
    assert (result.matches, result.unmatched) == ([], {"Point": ["a", "b"], "Lone": []})


def test_a_removed_message_does_not_take_its_neighbours_match(compared):
    kept = "{ int32 x = 1; int32 y = 2; int32 z = 3; }"
    result = compared(f"message a {kept} message b {{ int32 y = 1; int32 x = 2; }}", f"message c {kept}")
    assert (result.matches, result.changes, result.unmatched) == ([("a", "c")], [], {"b": []})
