"""Follows values through Dalvik bytecode, to see which of them meet in which calls.

It keeps constants, the objects that the code makes, and where any other value came from. It steps into the
app's own methods, which undoes R8's outlining and class merging, and only records calls to libraries. Where
it can't decide a branch it takes each side, and it runs an instruction at most twice a call: enough to
notice that two paths bring different values to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tiktok_mobile.errors import InputError
from tiktok_mobile.wire.app import App
from tiktok_mobile.wire.bytecode import WIDTHS, call_registers, constant, signed, string_index, switch_cases
from tiktok_mobile.wire.dex import Code, FieldRef, MethodRef

MAX_STEPS = 20_000_000
_METHOD_STEPS = 400_000
_TOO_LONG = 1_000  # a method that ran out of this many steps is not entered again
_MAX_INITIALISERS = 4  # running inside each other

_VIRTUAL = (0x6E, 0x72, 0x74, 0x78)
_STATIC = (0x71, 0x77)

Value = Any  # an int, a str, one of the classes below, or None when unknown


@dataclass(frozen=True, slots=True)
class ClassConstant:
    name: str


@dataclass(frozen=True, slots=True)
class Static:
    """A static field's value, which `Machine.force` looks up."""

    field: FieldRef


@dataclass(frozen=True, slots=True)
class Read:
    """A field's value in an object that came from outside."""

    field: FieldRef


@dataclass(eq=False, slots=True)
class Instance:
    """An object or array that the code made, with what its constructor passed to a library's."""

    type: str
    slots: dict[Value, Value] = field(default_factory=dict)
    inherited: Sequence[Value] = ()


@dataclass(eq=False, slots=True)
class Call:
    """A call that was not followed, and its result. A receiver is the first argument."""

    method: MethodRef
    arguments: list[Value]


@dataclass(frozen=True, slots=True)
class Test:
    """A branch on a field's value."""

    field: FieldRef


Event = Call | Test


class _Frame(NamedTuple):
    events: list[Event]
    deadline: int  # in steps


class Machine:
    def __init__(self, app: App) -> None:
        self.app = app
        self._statics: dict[FieldRef, Value] = {}
        self._initialised: set[str] = set()
        self._initialising = 0
        self._too_long: set[MethodRef] = set()
        self._steps = 0

    def events(self, method: MethodRef, *arguments: Value) -> list[Event]:
        """What a method does, given its first arguments."""
        events: list[Event] = []
        self._start(method, arguments, events)
        return events

    def result(self, receiver: Instance, name: str, returns: str) -> Value:
        """What a method without parameters returns."""
        return self._start(MethodRef(receiver.type, name, (), returns), [receiver], [])

    def force(self, value: Value) -> Value:
        """What its class's initialiser puts in a static field. A library's fields stay as they are."""
        for _ in range(_MAX_INITIALISERS - self._initialising):
            if not isinstance(value, Static):
                break
            if value.field.owner not in self._initialised:
                self._initialised.add(value.field.owner)
                self._initialising += 1
                self.events(MethodRef(value.field.owner, "<clinit>", (), "V"))
                self._initialising -= 1
            if self._statics.get(value.field) is None:
                break
            value = self._statics[value.field]
        return value

    def _start(self, method: MethodRef, arguments: Sequence[Value], events: list[Event]) -> Value:
        if self._steps > MAX_STEPS:
            raise InputError(
                f"The app's Wire code takes over {MAX_STEPS:,} steps to follow. Give fewer dex files."
            )
        code = self.app.code(method.owner, method)
        return code and self._execute(code, arguments, _Frame(events, self._steps + _METHOD_STEPS))

    def _execute(self, code: Code, arguments: Sequence[Value], frame: _Frame) -> Value:
        dex, units, events = code.dex, code.units, frame.events
        first: list[Value] = [None] * (code.registers - code.ins) + [*arguments] + [None] * code.ins
        paths = [(0, first)]
        visits = bytearray(len(units))
        returned: list[Value] = []
        forked = False
        while paths and self._steps < frame.deadline:
            pc, r = paths.pop()
            result = None
            while visits[pc] < 2 and self._steps < frame.deadline:
                visits[pc] += 1
                self._steps += 1
                op, aa = units[pc] & 0xFF, units[pc] >> 8
                a, b = aa & 0xF, aa >> 4
                at, pc = pc, pc + WIDTHS[op]
                if 0x6E <= op <= 0x78:
                    values = [r[register] for register in call_registers(units, at, ranged=op >= 0x74)]
                    result = self._invoke(op, dex.method(units[at + 1]), values, frame)
                elif 0x0A <= op <= 0x0D:  # move-result, move-exception
                    r[aa] = result
                elif 0x52 <= op <= 0x58:  # iget
                    owner, ref = self.force(r[b]), dex.field(units[at + 1])
                    r[a] = owner.slots.get(ref, 0) if isinstance(owner, Instance) else Read(ref)
                elif 0x60 <= op <= 0x66:  # sget
                    r[aa] = Static(dex.field(units[at + 1]))
                elif 0x12 <= op <= 0x15:  # const
                    r[a if op == 0x12 else aa] = constant(units, at)
                elif 0x01 <= op <= 0x09:  # move
                    target, source = ((a, b), (aa, *units[at + 1 : pc]), units[at + 1 : pc])[(op - 1) % 3]
                    r[target] = r[source]
                elif op in (0x1A, 0x1B):  # const-string
                    r[aa] = dex.string(string_index(units, at))
                elif 0x59 <= op <= 0x5F:  # iput
                    if isinstance(r[b], Instance):
                        r[b].slots[dex.field(units[at + 1])] = r[a]
                elif 0x32 <= op <= 0x3D:  # if
                    left, right = (r[a], r[b]) if op < 0x38 else (r[aa], 0)
                    events += [Test(value.field) for value in (left, right) if isinstance(value, Read)]
                    target = at + signed(units, at + 1, pc)
                    taken = _decide((op - 0x32) % 6, left, right)
                    # Past a fork, a null may hold only on a loop's first turn, so try the other side last.
                    if taken is None or forked:
                        paths.insert(len(paths) if taken is None else 0, (pc if taken else target, r.copy()))
                        forked = True
                        self._steps += len(r) // 16
                    pc = target if taken else pc
                elif 0x28 <= op <= 0x2A:  # goto
                    pc = at + ((aa ^ 0x80) - 0x80 if op == 0x28 else signed(units, at + 1, pc))
                elif op in (0x2B, 0x2C):  # switch
                    cases = switch_cases(units, at)
                    if isinstance(r[aa], int):
                        pc = cases.get(r[aa], pc)
                    else:
                        self._steps += len(cases) * (1 + len(r) // 16)
                        if self._steps < frame.deadline:
                            paths += [(target, r.copy()) for target in cases.values()]
                        forked = True
                elif 0x0E <= op <= 0x11:  # return
                    returned.append(None if op == 0x0E else r[aa])
                    break
                elif op == 0x27:  # throw
                    break
                elif op in (0x24, 0x25):  # filled-new-array
                    result = Instance(
                        "[", dict(enumerate(r[i] for i in call_registers(units, at, op == 0x25)))
                    )
                else:
                    self._step(code, at, r, events)
        return returned[0] if returned and returned.count(returned[0]) == len(returned) else None

    def _step(self, code: Code, at: int, r: list[Value], events: list[Event]) -> None:
        """The rarer instructions that don't branch."""
        dex, units = code.dex, code.units
        op, aa = units[at] & 0xFF, units[at] >> 8
        if op == 0x1C:
            r[aa] = ClassConstant(dex.type(units[at + 1]))
        elif op == 0x22:  # new-instance
            r[aa] = Instance(dex.type(units[at + 1]))
        elif op == 0x23:  # new-array
            r[aa & 0xF] = Instance("[")
        elif 0x4B <= op <= 0x51:  # aput
            array, index = r[units[at + 1] & 0xFF], r[units[at + 1] >> 8]
            if isinstance(array, Instance):
                array.slots[index] = r[aa]
        elif 0x67 <= op <= 0x6D:  # sput
            self._statics.setdefault(dex.field(units[at + 1]), r[aa])
        elif 0x2D <= op <= 0x31:  # cmp, which a branch follows
            compared = r[units[at + 1] & 0xFF], r[units[at + 1] >> 8]
            events += [Test(value.field) for value in compared if isinstance(value, Read)]
            r[aa] = None
        elif op in (0x20, 0x21) or 0x7B <= op <= 0x8F or 0xB0 <= op <= 0xD7:
            r[aa & 0xF] = None
        elif 0x16 <= op <= 0x19 or 0x44 <= op <= 0x4A or 0x90 <= op <= 0xE2 or op >= 0xFE:
            r[aa] = None

    def _invoke(self, op: int, method: MethodRef, arguments: list[Value], frame: _Frame) -> Value:
        owner = method.owner
        if op in _VIRTUAL and isinstance(receiver := self.force(arguments[0]), Instance):
            owner = receiver.type
        # A call gets half of the steps that are left, which bounds both its time and its depth.
        started, deadline = self._steps, (self._steps + frame.deadline) // 2
        elsewhere = method.name == "decode" and owner != method.owner  # another message's adapter
        if not elsewhere and method not in self._too_long and (code := self.app.code(owner, method)):
            result = self._execute(code, arguments, _Frame(frame.events, deadline))
            if self._steps < deadline:
                return result
            if deadline - started > _TOO_LONG:
                self._too_long.add(method)
            return None
        arguments = _without_high_words(arguments, method, op in _STATIC)
        if op in _STATIC and method.name == "valueOf" and arguments:  # boxing
            return arguments[0]
        if method.name == "<init>" and isinstance(arguments[0], Instance):
            arguments[0].inherited = arguments[1:]
        call = Call(method, arguments)
        frame.events.append(call)
        return call


def _without_high_words(registers: list[Value], method: MethodRef, static: bool) -> list[Value]:
    """A long or a double takes two registers, and the second holds a stale value here."""
    kinds = ([] if static else ["this"]) + list(method.parameters)
    for index, kind in enumerate(kinds):
        if kind in ("J", "D"):
            del registers[index + 1]
    return registers


def _decide(comparison: int, left: Value, right: Value) -> bool | None:
    """The outcome of eq, ne, lt, ge, gt or le, if it is known."""
    if isinstance(left, int) and isinstance(right, int):
        outcomes = left == right, left != right, left < right, left >= right, left > right, left <= right
        return outcomes[comparison]
    if comparison < 2 and isinstance(left, Static | Instance) and left == right:
        return comparison == 0
    if comparison < 2 and isinstance(left, Instance | str) and right == 0:
        return comparison == 1
    return None
