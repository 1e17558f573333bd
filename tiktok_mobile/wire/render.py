"""Laying named types out as .proto files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tiktok_mobile.wire.dex import java_name
from tiktok_mobile.wire.names import Scope
from tiktok_mobile.wire.schema import SCALARS, WELL_KNOWN, Field, Type, Types

_WELL_KNOWN_FILES = dict(WELL_KNOWN.values())
_WINDOWS_DEVICES = ["con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))]

Graph = dict[Type, list[Type]]


def render(types: Types) -> dict[str, str]:
    """Each file's text, by name. Top-level types share a file only if they refer to each other."""
    for found in types.values():
        for field in found.fields:
            if field.label == "map" and field.type in types and not _from_zero(types[field.type]):
                field.type = "int32"
                found.unknown.append((field.name, "an enum that protoc bars from maps, so it is int32"))
    return _Renderer(types).files


class _Renderer:
    def __init__(self, types: Types) -> None:
        self._types = types
        self._nested: Graph = defaultdict(list)
        self._family: Graph = defaultdict(list)
        for found in types.values():
            self._family[found.outermost].append(found)
            if found.parent:
                self._nested[found.parent].append(found)
        # Wire 3 doesn't record an enum's syntax, but proto3 can only use its own.
        for used in self._used(found for found in types.values() if found.proto3):
            used.proto3 |= bool(used.constants)

        file_names = Scope()
        for device in _WINDOWS_DEVICES:
            file_names.claim(device)
        self._file_of: dict[Type, str] = {}
        self.files: dict[str, str] = {}
        graph = {top: [used.outermost for used in self._used(family)] for top, family in self._family.items()}
        for group in _components(graph):
            stem = file_names.claim(group[0].full_name.replace(".", "_").lower()[-100:])
            self._add_file(f"{stem}.proto", group)

    def _used(self, users: Iterable[Type]) -> list[Type]:
        return [
            self._types[field.type] for user in users for field in user.fields if field.type in self._types
        ]

    def _add_file(self, name: str, group: list[Type]) -> None:
        members = [member for top in group for member in self._family[top]]
        package = group[0].package
        for top in group:
            self._file_of[top] = name
            if top.package != package:
                top.name, top.package = self._unused_name(top.full_name.replace(".", "_")), package
                top.unknown.append(("", "its package, since it is in a cycle that spans several"))
        messages = [member for member in members if not member.constants]
        fields = [field for message in messages for field in message.fields]
        used = self._used(members)
        proto3 = (
            all(member.proto3 for member in messages or members)
            and all(field.label != "required" for field in fields)
            and all(map(_from_zero, members))
            and all(
                other.proto3 or self._file_of[other.outermost] == name for other in used if other.constants
            )
        )
        for member in members:
            member.proto3 = proto3

        imports = {self._file_of[other.outermost] for other in used} - {name}
        imports |= {_WELL_KNOWN_FILES[field.type] for field in fields if field.type in _WELL_KNOWN_FILES}
        lines = [f'syntax = "proto{3 if proto3 else 2}";']
        if package:
            lines.append(f"package {package};")
        lines += [f'import "{path}";' for path in sorted(imports)]
        for top in group:
            lines += ["", *self._definition(top)]
        self.files[name] = "\n".join(lines) + "\n"

    def _unused_name(self, name: str) -> str:
        taken = {
            word for other in self._types.values() for word in (*other.full_name.split("."), *other.constants)
        }
        while name in taken:
            name += "_"
        return name

    def _definition(self, found: Type) -> Iterator[str]:
        yield f"// Class {ascii(java_name(found.descriptor))[1:-1]}"
        for member, what in found.unknown:
            yield f"// Unknown{member and f' ({ascii(member)[1:-1]})'}: {what}"
        yield f"{'enum' if found.constants else 'message'} {found.name} {{"
        yield from (f"  {line}" for line in self._body(found))
        yield "}"

    def _body(self, found: Type) -> Iterator[str]:
        if len(set(found.constants.values())) < len(found.constants):
            yield "option allow_alias = true;"
        for name, value in found.constants.items():
            yield f"{name} = {value};"
        oneofs = defaultdict(list)
        for field in found.fields:
            if field.oneof and field.label == "optional":
                oneofs[field.oneof].append(f"  {self._type_name(field)} {field.name} = {field.number};")
            else:
                yield self._field(field, found.proto3)
        for name, lines in oneofs.items():
            yield from (f"oneof {name} {{", *lines, "}")
        for nested in self._nested[found]:
            yield from self._definition(nested)

    def _field(self, field: Field, proto3: bool) -> str:
        kind, option = self._type_name(field), ""
        if field.label == "map":
            kind = f"map<{field.key}, {kind}>"
        elif field.label in ("repeated", "packed"):
            kind, packed = f"repeated {kind}", field.label == "packed"
            if packed != proto3 and self._packable(field):
                option = f" [packed = {str(packed).lower()}]"
        elif field.label != "implicit" or not proto3:
            kind = f"{'required' if field.label == 'required' else 'optional'} {kind}"
        return f"{kind} {field.name} = {field.number}{option};"

    def _type_name(self, field: Field) -> str:
        if field.type in SCALARS:
            return field.type
        return "." + (self._types[field.type].full_name if field.type in self._types else field.type)

    def _packable(self, field: Field) -> bool:
        if field.type in self._types:
            return bool(self._types[field.type].constants)
        return field.type in SCALARS - {"string", "bytes"} or field.type == WELL_KNOWN["STRUCT_NULL"][0]


def _from_zero(found: Type) -> bool:
    """proto3 and maps need an enum's first constant to be 0."""
    return next(iter(found.constants.values()), 0) == 0


def _components(graph: Graph) -> Iterator[list[Type]]:
    """The strongly connected components, each after those that it points to (Kosaraju's algorithm)."""
    reverse: Graph = {node: [] for node in graph}
    for node, targets in graph.items():
        for target in targets:
            reverse[target].append(node)
    seen: set[Type] = set()
    order = [node for start in graph for node in _finishing_order(reverse, start, seen)]
    seen.clear()
    for start in reversed(order):
        if component := _finishing_order(graph, start, seen):
            yield sorted(component, key=lambda node: node.full_name)


def _finishing_order(graph: Graph, start: Type, seen: set[Type]) -> list[Type]:
    finished, stack = [], [(start, False)]
    while stack:
        node, done = stack.pop()
        if done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((target, False) for target in graph[node])]
    return finished
