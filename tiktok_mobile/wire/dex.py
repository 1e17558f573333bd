"""A lazy reader of the DEX format: nothing is parsed until it is asked for.

Offsets and the kinds of values are trusted, so a damaged file raises one of `DAMAGE`; `recover` translates it.
"""

import struct
import zlib
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tiktok_mobile.errors import InputError

MAGIC = b"dex\n"
DAMAGE = (struct.error, IndexError, ValueError, TypeError, AttributeError, RecursionError)
_NO_INDEX = 0xFFFFFFFF

Annotations = dict[str, dict[str, Any]]


class FieldRef(NamedTuple):
    owner: str
    name: str
    type: str


class MethodRef(NamedTuple):
    owner: str
    name: str
    parameters: tuple[str, ...]
    returns: str


class Code(NamedTuple):
    dex: "Dex"
    registers: int
    ins: int
    units: tuple[int, ...]


class Dex:
    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        if len(data) < 0x70 or len(data) < self.u32(0x20):
            raise InputError(f"{name} is cut short. Copy the app again.")
        if not b"035" <= data[4:7] <= b"040":
            raise InputError(f"{name} is not in a DEX version that can be read (035 to 040).")
        self._strings, self._types = self._table(0x38, 1), self._table(0x40, 1)
        self._protos = self._table(0x48, 3)
        self._fields, self._methods = self._table(0x50, 2), self._table(0x58, 2)
        self._classes = self._table(0x60, 8)
        self._field_refs: dict[int, FieldRef] = {}
        self._method_refs: dict[int, MethodRef] = {}

    def _table(self, header_offset: int, width: int) -> memoryview:
        count, start = struct.unpack_from("<II", self.data, header_offset)
        if start + 4 * width * count > len(self.data):
            raise InputError(f"{self.name} is damaged. Copy the app again.")
        return memoryview(self.data)[start : start + 4 * width * count].cast("I")

    def u32(self, offset: int) -> int:
        return int(struct.unpack_from("<I", self.data, offset)[0])

    def intact(self) -> bool:
        return zlib.adler32(memoryview(self.data)[12 : self.u32(0x20)]) == self.u32(8)

    def string(self, index: int) -> str:
        start = self._strings[index]
        while self.data[start] & 0x80:  # the length, in UTF-16 units
            start += 1
        return self.data[start + 1 : self.data.index(0, start + 1)].decode(errors="backslashreplace")

    def type(self, index: int) -> str:
        return self.string(self._types[index])

    def field(self, index: int) -> FieldRef:
        if index not in self._field_refs:
            kind, owner = divmod(self._fields[2 * index], 0x10000)
            name = self.string(self._fields[2 * index + 1])
            self._field_refs[index] = FieldRef(self.type(owner), name, self.type(kind))
        return self._field_refs[index]

    def method(self, index: int) -> MethodRef:
        if index not in self._method_refs:
            proto, owner = divmod(self._methods[2 * index], 0x10000)
            _, returns, at = self._protos[3 * proto : 3 * proto + 3]
            parameters = tuple(map(self.type, self.type_list(at)))
            name = self.string(self._methods[2 * index + 1])
            self._method_refs[index] = MethodRef(self.type(owner), name, parameters, self.type(returns))
        return self._method_refs[index]

    def methods_containing(self, text: str) -> list[MethodRef]:
        return [self.method(i) for i, name in enumerate(self._methods[1::2]) if text in self.string(name)]

    def type_list(self, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{min(self.u32(offset), 255)}H", self.data, offset + 4) if offset else ()

    def code(self, offset: int) -> Code:
        registers, ins, size = struct.unpack_from("<HH8xI", self.data, offset)
        return Code(self, registers, ins, struct.unpack_from(f"<{size}H", self.data, offset + 16))

    @cached_property
    def _definitions(self) -> dict[int, int]:
        return {kind: row for row, kind in enumerate(self._classes[::8])}

    def find(self, name: str) -> "Class | None":
        index = bisect_left(self._types, name, key=self.string)
        if index in self._definitions and self.type(index) == name:
            return self.definition(self._definitions[index])
        return None

    def definition(self, row: int) -> "Class":
        kind, _, parent, interfaces, _, annotations, members, _ = self._classes[8 * row : 8 * row + 8]
        parent_name = "" if parent == _NO_INDEX else self.type(parent)
        return Class(self, self.type(kind), parent_name, interfaces, annotations, members)

    def rows_by_parent(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, parent in enumerate(self._classes[2::8]):
            rows[parent].append(row)
        return {self.type(parent): found for parent, found in rows.items() if parent != _NO_INDEX}

    def annotation_set(self, offset: int) -> Annotations:
        items = struct.unpack_from(f"<{self.u32(offset)}I", self.data, offset + 4) if offset else ()
        return dict(_Cursor(self, item + 1).annotation() for item in items)


class Members(NamedTuple):
    static_fields: list[FieldRef]
    instance_fields: list[FieldRef]
    code_offsets: dict[MethodRef, int]


@dataclass(eq=False)
class Class:
    dex: Dex
    name: str
    parent: str
    _interfaces: int
    _annotations: int
    _members: int

    @property
    def interfaces(self) -> list[str]:
        return [self.dex.type(index) for index in self.dex.type_list(self._interfaces)]

    @cached_property
    def members(self) -> Members:
        if not self._members:
            return Members([], [], {})
        cursor = _Cursor(self.dex, self._members)
        counts = [cursor.uleb() for _ in range(4)]
        static, instance = ([self.dex.field(i) for i, _ in cursor.members(n, 1)] for n in counts[:2])
        methods = {self.dex.method(i): code for n in counts[2:] for i, code in cursor.members(n, 2) if code}
        return Members(static, instance, methods)

    def methods(self, *names: str) -> list[MethodRef]:
        return [method for method in self.members.code_offsets if method.name in names]

    @cached_property
    def annotations(self) -> Annotations:
        return self.dex.annotation_set(self.dex.u32(self._annotations)) if self._annotations else {}

    @cached_property
    def field_annotations(self) -> dict[FieldRef, Annotations]:
        if not self._annotations:
            return {}
        dex, start = self.dex, self._annotations + 16
        pairs = struct.iter_unpack("<II", dex.data[start : start + 8 * dex.u32(self._annotations + 4)])
        return {dex.field(field): dex.annotation_set(offset) for field, offset in pairs}


class _Cursor:
    """Reads the items of variable length."""

    def __init__(self, dex: Dex, offset: int) -> None:
        self.dex, self.offset = dex, offset

    def uleb(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self.dex.data[self.offset]
            self.offset += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a number of more than five bytes")

    def members(self, count: int, attributes: int) -> list[tuple[int, int]]:
        """Each member's index, with the last of its attributes."""
        found, index = [], 0
        for _ in range(count):
            index += self.uleb()
            found.append((index, [self.uleb() for _ in range(attributes)][-1]))
        return found

    def annotation(self) -> tuple[str, dict[str, Any]]:
        kind = self.dex.type(self.uleb())
        return kind, {self.dex.string(self.uleb()): self.value() for _ in range(self.uleb())}

    def value(self) -> Any:
        """Strings, types and enum constants come as text, and any other scalar as its bits."""
        argument, kind = divmod(self.dex.data[self.offset], 0x20)
        self.offset += 1
        if kind == 0x1C:
            return [self.value() for _ in range(self.uleb())]
        if kind == 0x1D:
            return self.annotation()
        if kind >= 0x1E:
            return argument
        start, self.offset = self.offset, self.offset + argument + 1
        number = int.from_bytes(self.dex.data[start : self.offset], "little", signed=kind <= 0x06)
        if kind == 0x17:
            return self.dex.string(number)
        if kind == 0x18:
            return self.dex.type(number)
        return self.dex.field(number).name if kind == 0x1B else number


def java_name(descriptor: str) -> str:
    """`La/b/C;` as `a.b.C`."""
    return descriptor[1:-1].replace("/", ".")
