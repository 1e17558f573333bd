"""Reading one message from its annotations, its adapter's code and the text in its own methods."""

import re
from collections import Counter, defaultdict
from typing import Any

from tiktok_mobile.wire.adapters import WIRE, Adapters, Shape, built_in, field_in, type_arguments
from tiktok_mobile.wire.bytecode import strings_in
from tiktok_mobile.wire.dex import Class, FieldRef
from tiktok_mobile.wire.machine import Call, Instance, Machine, Test
from tiktok_mobile.wire.schema import SCALARS, WELL_KNOWN, Field, Label, Type

_LABELS: dict[str, Label] = {
    "REQUIRED": "required",
    "REPEATED": "repeated",
    "PACKED": "packed",
    "OMIT_IDENTITY": "implicit",
}
_MAP_KEYS = SCALARS - {"bytes", "double", "float"}
_WRAPPERS = {name for name, file in WELL_KNOWN.values() if "wrappers" in file}  # nullable without `optional`
_PRINTED = re.compile(r"\b(\w+)=(█*)")


class MessageReader:
    """Fills in `message`. A field whose number or type isn't certain is left out and listed."""

    def __init__(self, machine: Machine, adapters: Adapters, types: dict[str, Class], message: Type) -> None:
        self._machine, self._adapters, self._types, self._message = machine, adapters, types, message
        self._class = types[message.descriptor]
        self._usage = adapters.usage[message.descriptor]
        self._printed = self._printed_names()
        self._annotations = {
            ref: annotation
            for ref, found in self._class.field_annotations.items()
            if (annotation := found.get(WIRE + "WireField;") or found.get(WIRE + "ProtoField;"))
        }

    def read(self) -> None:
        message = self._message
        message.proto3 |= bool(self._usage.compared)  # only proto3 leaves out a value that equals the default
        fields = self._fields()
        message.proto3 |= any(field.label == "implicit" for field in fields.values())
        self._mark_oneofs(fields)
        if not message.proto3 and fields.keys() - self._annotations.keys():
            self._mark_required(fields)
        message.fields = sorted(fields.values(), key=lambda field: field.number)
        for text in self._strings("toString"):
            if title := re.fullmatch(r"(\w+)\{\}?", text):
                message.simple_name = title[1]
        if self._class.parent == WIRE + "ExtendableMessage;":
            self._unknown("", "its extensions, which Wire 1 keeps in other classes")

    def _unknown(self, member: str, what: str) -> None:
        self._message.unknown.append((member, what))

    def _strings(self, name: str) -> list[str]:
        codes = (self._machine.app.code(method.owner, method) for method in self._class.methods(name))
        return [text for code in codes if code for text in strings_in(code)]

    def _fields(self) -> dict[FieldRef, Field]:
        numbers: dict[FieldRef, set[int]] = defaultdict(set)
        shapes: dict[FieldRef, set[Shape]] = defaultdict(set)
        for number, adapter, ref in self._usage.writes:
            numbers[ref].add(number)
            shapes[ref].add(self._adapters.shape(adapter))
        for ref, annotation in self._annotations.items():
            numbers[ref].add(annotation.get("tag", 0))
        uses = Counter(number for found in numbers.values() for number in found)

        fields = {}
        for ref in dict.fromkeys([*self._class.members.instance_fields, *numbers]):
            name, number = self._name(ref), min(numbers[ref], default=0)
            shape = self._shape(ref, shapes[ref])
            if (
                len(numbers[ref]) != 1
                or uses[number] > 1
                or not 0 < number < 2**29
                or 19000 <= number < 20000
            ):
                self._unknown(name, "its number, so the field is left out")
            elif not shape.type or (shape.label == "map" and shape.key not in _MAP_KEYS):
                self._unknown(f"{name} = {number}", "its type, so the field is left out")
            else:
                fields[ref] = Field(number, name, *shape)
        return fields

    def _name(self, ref: FieldRef) -> str:
        """Wire adds `_` to a reserved name. Annotations and Java's toString have the original."""
        annotation = self._annotations.get(ref)
        name = (annotation or {}).get("declaredName") or self._printed.get(ref, ref.name)
        if name != name.strip("_") and "adapter" not in (annotation or {}):
            self._unknown(name, "whether Wire added the outer _ to its name")
        elif ref not in self._printed and len(ref.name) == 1 and self._all_names_are_short():
            self._unknown(name, "its name, which looks obfuscated")
        return str(name)

    def _all_names_are_short(self) -> bool:
        return all(len(ref.name) <= 2 for ref in self._class.members.instance_fields)

    def _shape(self, ref: FieldRef, written: set[Shape]) -> Shape:
        known = {shape for shape in written if shape.type}
        if len(known) > 1:
            return Shape()
        shape = min(known or written, default=Shape())
        if ref in self._annotations:
            declared = self._annotated_shape(self._annotations[ref])
            shape = declared._replace(type=shape.type or declared.type)
        elif self._message.proto3 and shape.label == "optional" and ref in self._usage.tested:
            shape = shape._replace(label="implicit")
        if not shape.type:  # the Java type is enough for a message or an enum
            generic = type_arguments(self._class.field_annotations.get(ref, {}))
            java_type = generic[-1] if generic and shape.label != "optional" else ref.type
            shape = shape._replace(type=java_type if java_type in self._types else "")
        if self._message.proto3 and shape.label == "optional" and shape.type in _WRAPPERS:
            return shape._replace(label="implicit")
        return shape

    def _annotated_shape(self, annotation: dict[str, Any]) -> Shape:
        label = _LABELS.get(annotation.get("label", ""), "optional")
        if "adapter" not in annotation:  # Wire 1
            scalar = annotation.get("type", "").lower()
            named = annotation.get("messageType") or annotation.get("enumType") or ""
            return Shape(scalar if scalar in SCALARS else named if named in self._types else "", label)
        element = self._named_adapter(annotation["adapter"])
        if annotation.get("keyAdapter"):
            return Shape(element, "map", self._named_adapter(annotation["keyAdapter"]))
        return Shape(element, label)

    def _named_adapter(self, reference: str) -> str:
        """`Class#FIELD`. R8 doesn't update this text when it renames the class."""
        name, _, static = reference.partition("#")
        owner = f"L{name.replace('.', '/')};"
        if owner.startswith(WIRE):
            return built_in(owner, static).type
        return owner if owner in self._types else ""

    def _printed_names(self) -> dict[FieldRef, str]:
        """toString prints `name=` before each value, whatever R8 has renamed the field to."""
        names: dict[FieldRef, str] = {}
        pending, latest = "", None
        for method in self._class.methods("toString"):
            for event in self._machine.events(method):
                if isinstance(event, Test):
                    latest = event.field
                    continue
                for value in event.arguments:
                    if ref := field_in(value):
                        if pending:
                            names.setdefault(ref, pending)
                        pending, latest = "", ref
                    elif isinstance(value, str):
                        for name, redacted in _PRINTED.findall(value):
                            pending = "" if redacted else name
                            if redacted and latest:  # no value follows, but its null test came just before
                                names.setdefault(latest, name)
        return names

    def _mark_oneofs(self, fields: dict[FieldRef, Field]) -> None:
        for ref, field in fields.items():
            oneof = self._annotations.get(ref, {}).get("oneofName", "")
            field.oneof = "" if oneof == f"_{field.name}" else oneof  # proto3's way to store `optional`
        by_name = _by_name(fields)
        groups = self._checked_groups() or self._cleared_groups()
        for index, group in enumerate(dict.fromkeys(groups), 1):
            members = [by_name[name] for name in group if name in by_name]
            if len(members) < len(group):
                self._unknown(" ".join(group), "which fields these members of a oneof are")
            if members and not any(member.oneof for member in members):
                self._unknown(f"oneof_{index}", "the oneof's name")
                for member in members:
                    member.oneof = f"oneof_{index}"
        for ref, field in fields.items():
            if field.oneof and field.label == "implicit":
                field.label = "optional"
            elif not field.oneof and self._annotations.get(ref, {}).get("label") == "ONE_OF":
                self._unknown(field.name, "which oneof it is in, so it is written as optional")

    def _checked_groups(self) -> list[tuple[str, ...]]:
        """The constructor refuses two members of a oneof, and names them all."""
        matches = (re.fullmatch("[Aa]t most one of (.+) may be non-null", t) for t in self._strings("<init>"))
        return [tuple(match[1].replace("builder.", "").split(", ")) for match in matches if match]

    def _cleared_groups(self) -> list[tuple[str, ...]]:
        """In Wire 1 only the builder's setters show a oneof, by clearing the other members."""
        builder = self._machine.app.find(self._class.name[:-1] + "$Builder;")
        names, groups = [ref.name for ref in self._class.members.instance_fields], []
        for setter in builder.methods(*names) if builder else ():
            instance = Instance(setter.owner)
            self._machine.events(setter, instance)
            if 0 in instance.slots.values():
                groups.append(tuple(sorted(ref.name for ref in instance.slots)))
        return groups

    def _mark_required(self, fields: dict[FieldRef, Field]) -> None:
        """Decoding ends in missingRequiredFields(value, "name", ...) when a required field is absent."""
        runs = [
            events for adapter in self._usage.adapters for events in self._adapters.run(adapter, "decode")
        ]
        calls = [event for events in runs for event in events if isinstance(event, Call)]
        if not any(call.method.owner.startswith(WIRE) for call in calls):
            self._unknown("", "which fields are required, since it has no decoder")
        by_name = _by_name(fields)
        for call in calls:
            pairs = call.arguments[-1] if call.method.name == "missingRequiredFields" else None
            if isinstance(pairs, Instance):
                for name in (pairs.slots.get(index) for index in range(1, len(pairs.slots), 2)):
                    if name in by_name:
                        by_name[name].label = "required"
                    else:
                        self._unknown(str(name), "which field this required one is")


def _by_name(fields: dict[FieldRef, Field]) -> dict[str, Field]:
    """Fields under each name that generated code may use for them; later spellings win."""
    names = {ref.name: field for ref, field in fields.items()}
    for field in fields.values():
        names[field.name + "_"] = names[field.name.removesuffix("_")] = field
    return names | {field.name: field for field in fields.values()}
