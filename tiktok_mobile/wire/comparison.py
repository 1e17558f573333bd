"""Comparing two schemas whose messages may have different names. protobuf is loaded only once it is needed."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    Messages = dict[str, Descriptor]


@dataclass
class Change:
    kind: Literal["moved", "retyped", "missing", "added"]
    message: str  # as the older schema names it
    field: str
    was: int | str | None
    now: int | str | None


@dataclass
class Comparison:
    matches: list[tuple[str, str]] = field(default_factory=list)  # the older name, then the newer
    changes: list[Change] = field(default_factory=list)
    unmatched: dict[str, list[str]] = field(default_factory=dict)  # with the candidates that fit equally well


def compare(older: FileDescriptorSet, newer: FileDescriptorSet) -> Comparison:
    """Pair messages by their fields' names, then follow the fields that a pair shares to pair their types."""
    old, new = _messages(older), _messages(newer)
    holders = defaultdict(list)
    for name, message in new.items():
        for field_name in message.fields_by_name:
            holders[field_name].append(name)
    used = {
        item.message_type.full_name
        for message in old.values()
        for item in message.fields
        if item.message_type
    }
    spoken_for = {frozenset(message.fields_by_name) for message in old.values()}

    result = Comparison()
    pairs: dict[str, set[str]] = defaultdict(set)
    roots_first = sorted(old.values(), key=lambda message: (message.full_name in used, -len(message.fields)))
    for message in roots_first:
        if message.full_name not in pairs:
            candidates = _candidates(message, new, holders, spoken_for)
            if len(candidates) == 1:
                _follow(message, new[candidates[0]], pairs, result)
            else:
                result.unmatched[message.full_name] = candidates
    result.matches = [pair for pair in result.matches if pair[0] in old]
    result.unmatched = {name: found for name, found in result.unmatched.items() if name not in pairs}
    return result


def _messages(files: FileDescriptorSet) -> Messages:
    from google.protobuf.descriptor_pool import DescriptorPool

    pool = DescriptorPool()
    found: list[Descriptor] = []
    for file in files.file:
        added = pool.AddSerializedFile(file.SerializeToString())
        if not file.name.startswith("google/protobuf/"):
            found += added.message_types_by_name.values()
    for message in found:
        found += message.nested_types
    return {message.full_name: message for message in found if not _is_map(message)}


def _is_map(message: Descriptor | None) -> bool:
    return message is not None and message.GetOptions().map_entry


def _candidates(
    message: Descriptor, new: Messages, holders: dict[str, list[str]], spoken_for: set[frozenset[str]]
) -> list[str]:
    """The best fits among its namesakes and the messages that share most of their fields' names with it."""
    if message.full_name in new and _numbers(new[message.full_name]) == _numbers(message):
        return [message.full_name]
    shared = Counter(name for field_name in message.fields_by_name for name in holders.get(field_name, ()))
    scores = {}
    for name, count in shared.items():
        other = new[name]
        namesake = other.name == message.name and len(message.name) > 4  # a shorter name may be R8's
        identical = count == len(message.fields) == len(other.fields)
        if identical and count == 1:  # one name is too little to go by
            identical = _numbers(other) == _numbers(message)
        most = count > max(1, len(message.fields) / 2) or count > max(3, len(other.fields) / 2)
        similar = most and frozenset(other.fields_by_name) not in spoken_for
        if namesake or identical or similar:
            scores[name] = (namesake, count, identical, namesake and name == message.full_name)
    best = max(scores.values(), default=None)
    return sorted(name for name, score in scores.items() if score == best)


def _follow(older: Descriptor, newer: Descriptor, pairs: dict[str, set[str]], result: Comparison) -> None:
    queue = [(older, newer)]
    for old, new in queue:
        if new.full_name in pairs[old.full_name]:
            continue
        pairs[old.full_name].add(new.full_name)
        result.matches.append((old.full_name, new.full_name))
        before, after = old.fields_by_name, new.fields_by_name
        result.changes += _renumbered(old.full_name, _numbers(old), _numbers(new))
        for name in (name for name in before if name in after):
            was, now = before[name], after[name]
            if _kind(was) != _kind(now):
                result.changes.append(Change("retyped", old.full_name, name, _kind(was), _kind(now)))
            elif was.message_type and now.message_type:
                queue.append((was.message_type, now.message_type))
            elif was.enum_type and now.enum_type:
                result.changes += _pair_enums(was.enum_type, now.enum_type, pairs)


def _pair_enums(old: EnumDescriptor, new: EnumDescriptor, pairs: dict[str, set[str]]) -> list[Change]:
    if new.full_name in pairs[old.full_name]:
        return []
    pairs[old.full_name].add(new.full_name)
    before, after = ({value.name: value.number for value in enum.values} for enum in (old, new))
    return _renumbered(old.full_name, before, after)


def _numbers(message: Descriptor) -> dict[str, int]:
    return {item.name: item.number for item in message.fields}


def _renumbered(owner: str, before: dict[str, int], after: dict[str, int]) -> list[Change]:
    changes = []
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if was != now:
            changes.append(
                Change(
                    "added" if was is None else "missing" if now is None else "moved", owner, name, was, now
                )
            )
    return changes


def _kind(item: FieldDescriptor) -> str:
    """What decides how a field is read. Parsers take packed and unpacked alike."""
    from google.protobuf.descriptor_pb2 import FieldDescriptorProto

    if _is_map(item.message_type):
        return "map"
    name = (
        FieldDescriptorProto.Type.Name(FieldDescriptorProto.Type.ValueType(item.type))
        .removeprefix("TYPE_")
        .lower()
    )
    return f"repeated {name}" if item.is_repeated else name
