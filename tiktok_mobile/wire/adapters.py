"""What an app's ProtoAdapters stand for, and which fields they write."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tiktok_mobile.wire.dex import Class, FieldRef, MethodRef
from tiktok_mobile.wire.machine import (
    Call,
    ClassConstant,
    Event,
    Instance,
    Machine,
    Read,
    Static,
    Test,
    Value,
)
from tiktok_mobile.wire.schema import SCALARS, WELL_KNOWN, Label

WIRE = "Lcom/squareup/wire/"
PROTO_ADAPTER = WIRE + "ProtoAdapter;"
_OBJECT = "Ljava/lang/Object;"
_MAX_WRAPPING = 6  # a lazy map of messages takes three


class Shape(NamedTuple):
    """A field's type, as an adapter gives it. An unknown part is ""."""

    type: str = ""
    label: Label = "optional"
    key: str = ""


class Write(NamedTuple):
    """One call of encodeWithTag or encodedSizeWithTag."""

    number: int
    adapter: Value
    field: FieldRef


@dataclass
class Usage:
    """What adapters do with one message."""

    adapters: list[Instance | Call] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    tested: set[FieldRef] = field(default_factory=set)  # looked at before they are written
    compared: set[FieldRef] = field(default_factory=set)  # of those, with something other than null


class Adapters:
    """Links adapters to types. Names prove nothing after R8: a write belongs to the field's class."""

    def __init__(self, machine: Machine, types: dict[str, Class]) -> None:
        self._machine, self._types = machine, types
        self._targets: dict[Instance | Call, str] = {}
        self.usage: dict[str, Usage] = defaultdict(Usage)

        unused = {
            owner.name: owner for owner in machine.app.descendants(PROTO_ADAPTER, WIRE + "EnumAdapter;")
        }
        adapter_types = {PROTO_ADAPTER, *unused}
        for owner in types.values():
            for static in owner.members.static_fields:
                adapter = machine.force(Static(static)) if static.type in adapter_types else None
                if isinstance(adapter, Instance | Call):
                    self._link(adapter, owner.name if _is_own_adapter(static, owner) else "")
                if isinstance(adapter, Instance):
                    unused.pop(adapter.type, None)
        for owner in unused.values():
            adapter = Instance(owner.name, dict.fromkeys(owner.members.instance_fields))
            constructors = owner.methods("<init>")
            # An int picks one of the classes that R8 merged.
            if len(constructors) == 1 and "I" not in constructors[0].parameters:
                adapter.slots.clear()
                machine.events(constructors[0], adapter)
            self._link(adapter, "")

    def _link(self, adapter: Instance | Call, holder: str) -> None:
        written = set()
        for events in self.run(adapter, "encode", "encodedSize"):
            written |= self._record(events)
        if len(written) > 1:  # R8 merged several adapters into this class, and this could be any
            return
        target = written.pop() if written else self._declared_target(adapter) or holder
        if target:
            self._targets[adapter] = target
            self.usage[target].adapters.append(adapter)

    def run(self, adapter: Instance | Call, *names: str) -> Iterator[list[Event]]:
        """The events of each of an adapter's methods with these names."""
        if isinstance(adapter, Instance) and (owner := self._machine.app.find(adapter.type)):
            methods = owner.methods(*names)
            # A bridge calls its typed twin, so it stands for both.
            bridges = [method for method in methods if _OBJECT in (*method.parameters, method.returns)]
            for method in bridges or methods:
                yield self._machine.events(method, adapter)

    def _record(self, events: list[Event]) -> set[str]:
        """Returns the messages that were written."""
        written = set()
        for event in events:
            if isinstance(event, Test):
                self._tested(event.field, compared=len(event.field.type) == 1)
            elif event.method.name in ("encodeWithTag", "encodedSizeWithTag") and len(event.arguments) > 2:
                adapter, *_, number, value = event.arguments
                if (ref := field_in(value)) and ref.owner in self._types and isinstance(number, int):
                    self.usage[ref.owner].writes.append(Write(number, adapter, ref))
                    written.add(ref.owner)
            else:
                for ref in filter(None, map(field_in, event.arguments)):
                    self._tested(ref, compared=event.method.name in ("equals", "areEqual"))
        return written

    def _tested(self, ref: FieldRef, compared: bool) -> None:
        self.usage[ref.owner].tested.add(ref)
        if compared:
            self.usage[ref.owner].compared.add(ref)

    def _declared_target(self, adapter: Instance | Call) -> str:
        """The type that an adapter's constructor or generic signature names."""
        names = [_class_in(value) for value in settings(adapter)]
        if isinstance(adapter, Instance) and (owner := self._machine.app.find(adapter.type)):
            names += type_arguments(owner.annotations)
        return next((name for name in names if name in self._types), "")

    def shape(self, value: Value, depth: int = 0) -> Shape:
        if depth > _MAX_WRAPPING:
            return Shape()
        adapter = self._machine.force(value)
        if isinstance(adapter, Static) and adapter.field.owner.startswith(WIRE):
            return built_in(adapter.field.owner, adapter.field.name)
        if isinstance(adapter, Call) and (
            shape := self._derived(adapter.method, adapter.arguments, depth + 1)
        ):
            return shape
        if isinstance(adapter, Instance | Call):
            target = self._targets.get(adapter) or self._declared_target(adapter)
            if not target and isinstance(adapter, Instance):  # `new FooAdapter()` where it is needed
                targets = self._targets.items()
                twins = {
                    name
                    for other, name in targets
                    if isinstance(other, Instance) and other.type == adapter.type
                }
                target = twins.pop() if len(twins) == 1 else ""
            if target:
                return Shape(target)
        if isinstance(value, Static) and (owner := self._types.get(value.field.owner)):
            return Shape(owner.name if _is_own_adapter(value.field, owner) else "")
        return Shape()

    def _derived(self, method: MethodRef, arguments: list[Value], depth: int) -> Shape | None:
        """The shape of an adapter that a library makes from others."""
        match method.name, arguments:
            case "asRepeated", [element]:
                return Shape(self.shape(element, depth).type, "repeated")
            case "asPacked", [element]:
                return Shape(self.shape(element, depth).type, "packed")
            case "newMapAdapter", [*_, key, element]:
                return Shape(self.shape(element, depth).type, "map", self.shape(key, depth).type)
            case "getValue", [Call(method=MethodRef(name="lazy"), arguments=[*_, initialiser])]:
                if isinstance(function := self._machine.force(initialiser), Instance):
                    return self.shape(self._machine.result(function, "invoke", _OBJECT), depth)
        return None


def built_in(owner: str, name: str) -> Shape:
    """One of the adapters that come with Wire."""
    name = {WIRE + "AnyMessage;": "ANY", WIRE + "FieldMask;": "FIELD_MASK"}.get(owner, name)
    if name in WELL_KNOWN:
        return Shape(WELL_KNOWN[name][0])
    scalar = name.removesuffix("_ARRAY").lower()
    return (
        Shape(scalar, "packed" if name.endswith("_ARRAY") else "optional") if scalar in SCALARS else Shape()
    )


def settings(adapter: Instance | Call) -> Sequence[Value]:
    """What Wire was told when the adapter was made: its class and, since Wire 3, its type URL and syntax."""
    return adapter.inherited if isinstance(adapter, Instance) else adapter.arguments


def field_in(value: Value) -> FieldRef | None:
    """The field that a value came from, perhaps through a conversion."""
    if isinstance(value, Call) and len(value.arguments) == 1:
        value = value.arguments[0]
    return value.field if isinstance(value, Read) else None


def type_arguments(annotations: dict[str, dict[str, Value]]) -> list[str]:
    """The classes between a generic signature's angle brackets."""
    signature = "".join(annotations.get("Ldalvik/annotation/Signature;", {}).get("value", ()))
    return [name.lstrip("+-") + ";" for name in signature.partition("<")[2].partition(">")[0].split(";")[:-1]]


def _class_in(value: Value) -> str:
    """Kotlin wraps a class in a KClass."""
    inside = [value]
    if isinstance(value, Call):
        inside = value.arguments
    elif isinstance(value, Instance):
        inside = list(value.slots.values())
    return next((item.name for item in inside if isinstance(item, ClassConstant)), "")


def _is_own_adapter(static: FieldRef, owner: Class) -> bool:
    return (
        static.name == "ADAPTER"
        or [other.type for other in owner.members.static_fields].count(static.type) == 1
    )
