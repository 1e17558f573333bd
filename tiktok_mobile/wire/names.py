"""Giving types their places, and everything a name that protoc accepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from tiktok_mobile.wire.dex import java_name
from tiktok_mobile.wire.schema import SCALARS, WELL_KNOWN, Type, Types

MAX_NESTING = 16
_MAX_NAME = 200
_KEYWORDS = ("option", "reserved")  # an enum constant can't be called these


def identifier(text: str) -> str:
    name = re.sub(r"\W", "_", text[:_MAX_NAME], flags=re.ASCII)
    return name if re.match("[A-Za-z_]", name) else "_" + name


class Scope:
    """Hands out names that differ from each other under `key`."""

    def __init__(self, key: Callable[[str], str] = str) -> None:
        self._key = key
        self._uses: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self._uses

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self:
            self._uses[self._key(wanted)] += 1
            name = f"{wanted}_{self._uses[self._key(wanted)]}"
        self._uses[self._key(name)] = 1
        return name


def assign_names(types: Types) -> None:
    _place(types)
    scopes: dict[Type | str, Scope] = defaultdict(Scope)
    used = {field.type for found in types.values() for field in found.fields}
    imported = {file for name, file in WELL_KNOWN.values() if name in used}
    taken = [name for name, file in WELL_KNOWN.values() if file in imported]
    for name in {*taken, *(found.package for found in types.values() if not found.parent)}:
        while name:  # a package's name is a name in the package above it
            name, _, last = name.rpartition(".")
            if last not in scopes[name]:
                scopes[name].claim(last)
    for found in types.values():
        if found.constants:
            _name_constants(found)
        else:
            _name_fields(found, scopes[found])
    for found in sorted(types.values(), key=lambda found: (bool(found.constants), not found.declared_name)):
        scope = scopes[found.parent or found.package]
        if any(name in scope or name == found.name for name in found.constants):
            # Constants are their enum's siblings, so one that lost its message may need its own package.
            package = found.outermost.package
            found.parent = None
            found.package = f"{package}.{scopes[package].claim(found.name + '_scope')}".lstrip(".")
            scope = scopes[found.package]
        for name in found.constants:
            scope.claim(name)
        found.name = scope.claim(found.name)


def _place(types: Types) -> None:
    declared = {found.declared_name: found for found in types.values() if found.declared_name}
    packages: dict[str, set[str]] = defaultdict(set)  # the proto packages in each Java package
    for found in sorted(types.values(), key=lambda found: (not found.declared_name, len(found.descriptor))):
        java_package, _, class_name = java_name(found.descriptor).rpartition(".")
        if found.declared_name:
            package, _, name = found.declared_name.rpartition(".")
            parent = declared.get(package)
            if not parent:
                packages[java_package].add(package)
        else:
            parent = types.get(found.enclosing_class)
            name = found.simple_name or (class_name.rpartition("$")[2] if parent else class_name)
            if not found.simple_name and not re.match(r"[A-Z][a-z]{2}|.{6}", name):
                found.unknown.append(("", "its name, since its class looks renamed"))
            package = min(packages[java_package]) if len(packages[java_package]) == 1 else java_package
        found.package = ".".join(
            identifier(part) for part in package[:_MAX_NAME].split(".")[:MAX_NESTING] if part
        )
        found.name = identifier(name) + "_" * (name in SCALARS)
        found.parent = parent if parent and not parent.constants else None
    for found in types.values():
        ancestor: Type | None = found
        for _ in range(MAX_NESTING):
            ancestor = ancestor and ancestor.parent
        if ancestor:
            found.parent = None


def _name_fields(found: Type, scope: Scope) -> None:
    # protoc derives JSON names and map entries' names by dropping underscores and changing case.
    derived = Scope(lambda name: name.replace("_", "").lower())
    for field in sorted(found.fields, key=lambda field: field.label != "map"):
        name = identifier(field.name)
        name = scope.claim(derived.claim(name) if found.proto3 or field.label == "map" else name)
        field.name = _noting_change(found, field.name, name)
        if field.label == "map":
            scope.claim("".join(word[:1].upper() + word[1:] for word in name.split("_")) + "Entry")
    oneofs = dict.fromkeys(field.oneof for field in found.fields if field.oneof)
    names = {oneof: scope.claim(identifier(oneof)) for oneof in oneofs}
    for field in found.fields:
        field.oneof = names.get(field.oneof, "")


def _name_constants(enum: Type) -> None:
    # protoc compares constants in PascalCase, without the enum's name in front.
    prefix = re.compile(
        "^_*" + "".join(f"{letter}_*" for letter in enum.name.replace("_", "")) + "(?=[^_])", re.I
    )
    scope = Scope(lambda name: "".join(map(str.capitalize, prefix.sub("", name).split("_"))))
    enum.constants = {
        _noting_change(enum, name, scope.claim(identifier(name) + "_" * (name in _KEYWORDS))): value
        for name, value in enum.constants.items()
    }


def _noting_change(owner: Type, found: str, name: str) -> str:
    if name != found:
        owner.unknown.append((name, "its name, since protoc would refuse the one in the app"))
    return name
