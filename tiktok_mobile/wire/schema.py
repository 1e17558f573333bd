"""What recovery finds, before and after its types have their final names."""

from dataclasses import dataclass, field
from typing import Literal

Label = Literal["optional", "implicit", "required", "repeated", "packed", "map"]

SCALARS = {
    *("bool", "bytes", "double", "float", "string"),
    *(kind + bits for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in ("32", "64")),
}

_WRAPPERS = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
# Wire's built-in adapter: Google's type, and the file that declares it.
WELL_KNOWN = {
    adapter: (f"google.protobuf.{name}", f"google/protobuf/{file}.proto")
    for adapter, name, file in [
        ("ANY", "Any", "any"),
        ("DURATION", "Duration", "duration"),
        ("EMPTY", "Empty", "empty"),
        ("FIELD_MASK", "FieldMask", "field_mask"),
        ("INSTANT", "Timestamp", "timestamp"),
        ("STRUCT_LIST", "ListValue", "struct"),
        ("STRUCT_MAP", "Struct", "struct"),
        ("STRUCT_NULL", "NullValue", "struct"),
        ("STRUCT_VALUE", "Value", "struct"),
        *((f"{name.upper()}_VALUE", f"{name}Value", "wrappers") for name in _WRAPPERS),
    ]
}


@dataclass
class Field:
    number: int
    name: str
    type: str  # a scalar, a well-known type or a class's descriptor
    label: Label
    key: str = ""  # of a map
    oneof: str = ""


@dataclass(eq=False)
class Type:
    """A message, or an enum if it has `constants`."""

    descriptor: str
    fields: list[Field] = field(default_factory=list)
    constants: dict[str, int] = field(default_factory=dict)
    proto3: bool = False
    declared_name: str = ""  # the full name, where the app kept it
    simple_name: str = ""  # the last part of it
    enclosing_class: str = ""
    unknown: list[tuple[str, str]] = field(default_factory=list)  # a member or "", and what about it

    package: str = ""
    name: str = ""
    parent: "Type | None" = None

    @property
    def full_name(self) -> str:
        scope = self.parent.full_name if self.parent else self.package
        return f"{scope}.{self.name}" if scope else self.name

    @property
    def outermost(self) -> "Type":
        return self.parent.outermost if self.parent else self


Types = dict[str, Type]  # by descriptor
