"""Recovery against the schemas that the real Wire compiler was given, and against smali of odder shapes."""

import random

import pytest
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from tests.wire.truth import DEX, original, outline, pool_of, recovered
from tiktok_mobile.errors import InputError
from tiktok_mobile.wire import compare, recover

BUILDS = [path.stem for path in sorted(DEX.glob("*[0-9]-*.dex"))]


def pairs(build):
    """Each original message with its recovered twin."""
    truth = original("proto2") if build[:5] in ("java1", "java2") else original("proto2", "maps", "proto3")
    ours = recovered(build).compile()
    comparison = compare(truth, ours)
    assert not comparison.unmatched
    assert len(comparison.matches) == recovered(build).messages >= 8
    pools = pool_of(truth), pool_of(ours)
    return [
        [pool.FindMessageTypeByName(name) for pool, name in zip(pools, match, strict=True)]
        for match in comparison.matches
    ]


def fill(message, rng, depth=0):
    def scalar(field):
        if field.enum_type:
            return rng.choice(field.enum_type.values).number
        if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
            return rng.randbytes(5) if field.type == field.TYPE_BYTES else f"é{rng.random()}"
        ranges = {1: (-(2**31), 2**31), 2: (-(2**63), 2**63), 3: (2**32,), 4: (2**64,), 7: (2,)}
        return rng.randrange(*ranges[field.cpp_type]) if field.cpp_type in ranges else rng.uniform(-9, 9)

    for field in message.DESCRIPTOR.fields:
        if not field.is_required and (rng.random() < 0.25 or (field.message_type and depth > 2)):
            continue
        held = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            key, value = field.message_type.fields
            if value.message_type:
                fill(held[scalar(key)], rng, depth + 1)
            else:
                held[scalar(key)] = scalar(value)
        elif field.message_type:
            fill(held.add() if field.is_repeated else held, rng, depth + 1)
        elif field.is_repeated:
            held.extend(scalar(field) for _ in range(3))
        else:
            setattr(message, field.name, scalar(field))
    return message


def by_wire_1(text):
    return text.replace("_default", "default")


@pytest.mark.parametrize("build", BUILDS)
def test_every_name_number_type_label_and_oneof(build):
    for truth, ours in pairs(build):
        assert by_wire_1(repr(outline(ours))) == repr(outline(truth))


@pytest.mark.parametrize("build", BUILDS)
def test_random_messages_decode_alike(build):
    rng = random.Random(build)
    for truth, ours in pairs(build):
        for _ in range(5):
            sent = fill(GetMessageClass(truth)(), rng)
            received = GetMessageClass(ours).FromString(sent.SerializePartialToString())
            received.DiscardUnknownFields()
            assert by_wire_1(str(received)) == str(sent)
            assert received.ByteSize() == sent.ByteSize()


@pytest.mark.parametrize("build", [build for build in BUILDS if build[:5] not in ("java1", "java2")])
def test_type_urls_give_full_names_and_nesting(build):
    for truth, ours in pairs(build):
        assert ours.full_name == truth.full_name
        assert bool(ours.containing_type) == bool(truth.containing_type)


@pytest.mark.parametrize("build", ["java4-plain", "kotlin6-plain"])
def test_nothing_is_unknown_where_names_and_annotations_are_kept(build):
    pool = pool_of(recovered(build).compile())
    assert recovered(build).unknown == []
    assert pool.FindEnumTypeByName("library.Book.Binding").values_by_name["LOST"].number == -1
    assert list(pool.FindMessageTypeByName("catalogue.Catalogue").oneofs_by_name) == ["query", "order"]


def test_wire_2_nests_by_class_name():
    assert "org.example.library.Book.Chapter.Note" in [ours.full_name for _, ours in pairs("java2-plain")]


def statements(name):
    lines = (line.strip() for text in recovered(name).files.values() for line in text.splitlines())
    return [line for line in lines if line.startswith(("message", "optional", "required", "repeated"))]


def test_separate_adapters_and_classes_that_differ_only_by_case():
    assert statements("separate") == [
        "message _0S2k {",
        "optional string sku = 2;",
        "message _0s2k {",
        "optional int64 order_id = 1;",
        "repeated .X._0S2k lines = 3;",
        "optional int64 total = 206;",
        "repeated sint32 sizes = 65536 [packed = true];",
    ]
    assert list(recovered("separate").files) == ["x__0s2k.proto", "x__0s2k_2.proto"]


def test_gutted_constructor_obfuscated_builder_and_a_converters_name():
    assert statements("anonymous") == [
        "message Ticket {",
        "required string seat = 2;",
        "optional float price = 7;",
    ]


def test_what_is_doubtful_is_listed_and_left_out():
    result = recovered("doubtful")
    assert statements("doubtful") == ["message CON {", "optional bool sure = 1;"]
    assert list(result.files) == ["con_2.proto"]
    assert {unknown.where: unknown.what[:8] for unknown in result.unknown if "left out" in unknown.what} == {
        "CON.computed": "its numb",
        "CON.disputed": "its numb",
        "CON.unwritten": "its numb",
        "CON.foreign = 5": "its type",
    }


def test_root_keeps_what_it_reaches_under_the_same_names():
    result = recover(DEX / "java4-plain.dex", roots=["Shelf.Note", "weather.v1.Report"])
    pool = pool_of(result.compile())
    assert sorted(result.files) == ["places_shelf.proto", "weather_v1_report.proto", "weather_v1_sky.proto"]
    assert not pool.FindMessageTypeByName("places.Shelf").fields
    assert pool.FindFieldByName("places.Shelf.Note.height").number == 4


@pytest.mark.parametrize(
    ("root", "message"), [("Note", "Several.*Chapter.Note"), ("Nope", "no message called")]
)
def test_a_root_must_name_one_message(root, message):
    with pytest.raises(InputError, match=message):
        recover(DEX / "java4-plain.dex", roots=[root])


def test_writing_replaces_only_an_untouched_earlier_result(tmp_path):
    recovered("separate").write(tmp_path)
    recovered("anonymous").write(tmp_path)
    (only,) = tmp_path.iterdir()
    edited = only.read_text().replace("seat", "row")
    only.write_text(edited)
    with pytest.raises(InputError, match="edited"):
        recovered("separate").write(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [edited]


@pytest.mark.parametrize("name", ["separate", "java1-plain", "kotlin4-scrambled"])
def test_a_damaged_dex_is_refused_or_flagged(name, tmp_path):
    rng, whole, path = random.Random(name), (DEX / f"{name}.dex").read_bytes(), tmp_path / "classes.dex"
    for _ in range(25):
        data = bytearray(whole)
        for _ in range(rng.choice([1, 3, 20])):
            data[rng.randrange(12, len(data))] ^= rng.randrange(1, 256)
        path.write_bytes(data)
        try:
            result = recover(path)
        except InputError:
            continue
        assert "checksum" in result.unknown[0].what
        assert result.compile().file


def test_code_that_takes_too_long_to_follow_is_refused(monkeypatch):
    monkeypatch.setattr("tiktok_mobile.wire.machine.MAX_STEPS", 1000)
    with pytest.raises(InputError, match="over 1,000 steps"):
        recover(DEX / "java4-stripped.dex")
