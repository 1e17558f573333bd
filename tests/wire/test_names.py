import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tiktok_mobile.wire import Recovery
from tiktok_mobile.wire.names import assign_names
from tiktok_mobile.wire.render import render
from tiktok_mobile.wire.schema import Field, Type

WORDS = st.sampled_from(
    ["a", "A", "a_", "AEntry", "..", "0", "é", "nul", "string", "option", "x\ny", "google", "b" * 300]
)
CLASSES = st.lists(WORDS, min_size=1, max_size=3).map(lambda parts: f"L{'/'.join(parts)};")


@st.composite
def schemas(draw):
    descriptors = draw(st.lists(CLASSES, min_size=1, max_size=6, unique=True))
    types = {}
    for descriptor in descriptors:
        found = types[descriptor] = Type(descriptor, proto3=draw(st.booleans()))
        found.enclosing_class = draw(st.sampled_from(["", *descriptors]))
        if draw(st.booleans()):
            found.constants = {
                name: number
                for number, name in enumerate(
                    draw(st.lists(WORDS, min_size=1, max_size=3, unique=True)), draw(st.integers(0, 1))
                )
            }
            continue
        found.declared_name = ".".join(draw(st.lists(WORDS, max_size=3)))
        for number, name in enumerate(draw(st.lists(WORDS, max_size=4)), 1):
            kind = draw(st.sampled_from(["bool", "google.protobuf.Any", *descriptors]))
            label = draw(st.sampled_from(["optional", "implicit", "required", "repeated", "packed", "map"]))
            found.fields.append(Field(number, name, kind, label, "string", draw(st.just("") | WORDS)))
    return types


@settings(max_examples=150, derandomize=True, deadline=None)
@given(schemas())
def test_any_names_give_safe_files_that_compile(types):
    assign_names(types)
    files = render(types)
    assert all(re.fullmatch(r"[a-z0-9_]{1,110}\.proto", name) and name != "nul.proto" for name in files)
    assert set(files) <= {file.name for file in Recovery(files, 0, 0, 0, []).compile().file}
