"""Finding every Wire message and enum in an app."""

import re

from tiktok_mobile.wire.adapters import WIRE, Adapters, settings
from tiktok_mobile.wire.app import App
from tiktok_mobile.wire.dex import Class, MethodRef
from tiktok_mobile.wire.machine import Call, Instance, Machine, Static
from tiktok_mobile.wire.messages import MessageReader
from tiktok_mobile.wire.schema import Type, Types

_MESSAGES = [WIRE + name for name in ("Message;", "AndroidMessage;", "ExtendableMessage;")]
_ENUMS = {WIRE + "WireEnum;", WIRE + "ProtoEnum;"}
_ENUM = "Ljava/lang/Enum;"
_TYPE_URL = "type.googleapis.com/"


def extract(app: App) -> Types:
    machine = Machine(app)
    messages = [owner for owner in app.descendants(*_MESSAGES) if not owner.name.startswith(WIRE)]
    classes = {owner.name: owner for owner in messages}
    types = {name: Type(name) for name in classes}
    for owner in app.descendants(_ENUM):
        if _ENUMS.intersection(owner.interfaces) and (constants := _constants(machine, owner)):
            classes[owner.name], types[owner.name] = owner, Type(owner.name, constants=constants)

    adapters = Adapters(machine, classes)
    for name, found in types.items():
        enclosing = classes[name].annotations.get("Ldalvik/annotation/EnclosingClass;", {})
        found.enclosing_class = enclosing.get("value", name.rpartition("$")[0] + ";")
        for value in (value for adapter in adapters.usage[name].adapters for value in settings(adapter)):
            if isinstance(value, str) and value.startswith(_TYPE_URL):
                found.declared_name = value.removeprefix(_TYPE_URL)
            found.proto3 |= isinstance(value, Static) and value.field.name == "PROTO_3"
        if not found.constants:
            MessageReader(machine, adapters, classes, found).read()
    _name_from_converters(app, types)
    return dict(sorted(types.items()))


def _constants(machine: Machine, enum: Class) -> dict[str, int]:
    """Run the initialiser and ask each constant for its value. Empty unless all of them answer."""
    declared = {
        ref.name: found.get(WIRE + "WireEnumConstant;", {}).get("declaredName")
        for ref, found in enum.field_annotations.items()
    }
    constants = {}
    for event in machine.events(MethodRef(enum.name, "<clinit>", (), "V")):
        match event:
            case Call(MethodRef(owner, "<init>"), [Instance() as constant, name, _]) if owner == _ENUM:
                value = machine.result(constant, "getValue", "I")
                if not (isinstance(name, str) and isinstance(value, int)):
                    return {}
                constants[declared.get(name) or name] = value
    return constants


def _name_from_converters(app: App, types: Types) -> None:
    """Generated converters keep old class names in their own: `a$b$Message$$c$d$Model(message, ...)`."""
    if all(found.declared_name or found.constants for found in types.values()):
        return
    names: dict[str, set[str]] = {}
    for dex in app.dexes:
        if re.search(rb"\$\$[a-z]+\$[a-z]+\$", dex.data):
            for method in dex.methods_containing("$$"):
                match = re.fullmatch(r"((?:[a-z]\w*\$){2,}\w+)\$\$(?:[a-z]\w*\$){2,}\w+", method.name)
                if match and method.parameters and method.parameters[0] in types:
                    names.setdefault(method.parameters[0], set()).add(match[1].replace("$", "."))
    for descriptor, found in names.items():
        if len(found) == 1 and not types[descriptor].declared_name:
            types[descriptor].declared_name = found.pop()
