"""One way to read and edit a query, a form, JSON and protobuf. What an edit doesn't name stays as it was."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote_plus

from google.protobuf import message as protobuf

from tiktok_mobile.errors import DecodeError
from tiktok_mobile.traffic.protobuf_fields import split_fields

MAX_DEPTH = 100
MAX_FIELDS = 100_000
_NO_LIST = (str, bytes, dict, int, float, type(None), protobuf.Message)

Scalar = str | int
Editor = Callable[[Any], Scalar | None]
Editors = Mapping[str, Editor]
"""For a field's name, a function from its value to the new one. None removes the field."""


class TooManyFields(DecodeError):
    """A protobuf body is over the limit, whichever message it is."""


def field(node: Any, *path: str) -> Any:
    """Follow names through dicts and protobuf messages alike. Anything missing gives None."""
    for name in path:
        if isinstance(node, dict):
            node = node.get(name)
            continue
        described = node.DESCRIPTOR.fields_by_name.get(name) if isinstance(node, protobuf.Message) else None
        if described is None or (described.has_presence and not node.HasField(name)):
            return None
        node = getattr(node, name)
    return node


def entries(node: Any, *path: str) -> Sequence[Any]:
    """A list field, which may be missing or null."""
    value = field(node, *path)
    return () if isinstance(value, _NO_LIST) else value  # protobuf's own lists have no public type


def text(value: Any) -> str:
    """A string field. A caption cut in the middle of an emoji is no reason to lose its video."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value) if isinstance(value, int) else ""


def number(value: Any) -> int | None:
    """A whole number that fits 64 bits, which the app often writes as a string."""
    try:
        whole = int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return whole if abs(whole) < 2**63 else None


def is_json(plain: bytes) -> bool:
    return plain.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] == b"{"


def pairs(encoded: str) -> dict[str, str]:
    split = (pair.partition("=") for pair in encoded.split("&") if pair)
    return {name: unquote_plus(value) for name, _, value in split}


def edit_pairs(encoded: str, editors: Editors) -> str:
    kept = []
    for pair in encoded.split("&"):
        name, _, value = pair.partition("=")
        if name in editors:
            old = unquote_plus(value)
            if (new := editors[name](old)) is None:
                continue
            if new != old:
                pair = f"{name}={quote(str(new), safe='')}"
        kept.append(pair)
    return "&".join(kept)


def _like(old: Scalar, new: Scalar) -> Scalar:
    """The new value in the old one's type: an id is a string in one place and a number in the next."""
    return str(new) if isinstance(old, str) else number(new) or 0


def _edit_json(node: Any, editors: Editors, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise DecodeError(f"A JSON body nests deeper than the limit of {MAX_DEPTH} levels.")
    named: Iterable[tuple[Any, Any]] = list(node.items()) if isinstance(node, dict) else enumerate(node)
    for name, value in named:
        if isinstance(value, (dict, list)):
            _edit_json(value, editors, depth + 1)
        elif name in editors and type(value) in (str, int):
            if (new := editors[name](value)) is None:
                del node[name]
            else:
                node[name] = _like(value, new)


def _edit_protobuf(node: protobuf.Message, editors: Editors) -> None:
    for described, value in node.ListFields():
        if isinstance(value, protobuf.Message):
            _edit_protobuf(value, editors)
        elif described.message_type:
            for entry in value:
                if isinstance(entry, protobuf.Message):
                    _edit_protobuf(entry, editors)
        elif described.name in editors and type(value) in (str, int):
            if (new := editors[described.name](value)) is None:
                node.ClearField(described.name)
            else:
                setattr(node, described.name, _like(value, new))


def _parse_protobuf(plain: bytes, message: type[protobuf.Message]) -> protobuf.Message:
    """Fields are counted first, because two bytes of an empty one take hundreds once parsed."""
    with suppress(IndexError):  # the parser names that better
        if len(plain) > MAX_FIELDS and any(islice(split_fields(plain), MAX_FIELDS, None)):
            raise TooManyFields(
                f"A body is over the limit of {MAX_FIELDS:,} fields. Check that it is the platform's."
            )
    return message.FromString(plain)


@dataclass(repr=False)
class Body:
    """`value` is a dict for JSON, a message for protobuf, and the encoded text for a form."""

    value: dict[str, Any] | protobuf.Message | str
    packing: str = ""

    @classmethod
    def parse(cls, plain: bytes, packing: str, message: type[protobuf.Message] | None) -> "Body":
        """`message` is what the body is if it isn't JSON; without one it is a form."""
        try:
            if is_json(plain):
                return cls(json.loads(plain), packing)
            return cls(_parse_protobuf(plain, message) if message else plain.decode(), packing)
        except RecursionError:
            raise DecodeError("A JSON body nests too deeply to be the app's.") from None
        except json.JSONDecodeError as error:
            raise DecodeError(
                f"A JSON body is cut off or damaged ({error.msg}). Record or save it again."
            ) from None
        except (ValueError, protobuf.DecodeError):
            raise DecodeError(
                f"A body is neither JSON nor {message.DESCRIPTOR.name if message else 'a form'}, or is cut off. "
                "If the app has changed, `tmobile wire` recovers its schema."
            ) from None

    @property
    def fields(self) -> dict[str, Any] | protobuf.Message:
        return pairs(self.value) if isinstance(self.value, str) else self.value

    def edit(self, editors: Editors) -> None:
        if isinstance(self.value, str):
            self.value = edit_pairs(self.value, editors)
        elif isinstance(self.value, dict):
            _edit_json(self.value, editors, 0)
        else:
            _edit_protobuf(self.value, editors)

    def remove(self, name: str) -> None:
        """Take out a top-level field, whatever it holds."""
        if isinstance(self.value, str):
            self.edit({name: lambda _: None})
        elif isinstance(self.value, dict):
            self.value.pop(name, None)
        elif name in self.value.DESCRIPTOR.fields_by_name:
            self.value.ClearField(name)

    def plain(self) -> bytes:
        if isinstance(self.value, str):
            return self.value.encode()
        if isinstance(self.value, dict):
            return json.dumps(self.value, separators=(",", ":")).encode()
        return self.value.SerializePartialToString()
