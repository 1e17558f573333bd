"""The encoding of a flow file: a value is its length, a colon, its bytes and a tag for its type.

mitmproxy's own codec takes a quarter of a second to import, and most of the time that a capture takes to read.
"""

from collections.abc import Callable
from typing import Any

_BYTES, _LIST, _DICT = b",]}"
_SCALARS: dict[int, Callable[[bytes], object]] = {
    ord(";"): bytes.decode,
    ord("#"): int,
    ord("^"): float,
    ord("!"): b"true".__eq__,
    ord("~"): lambda _: None,
}


def loads(data: bytes, skipped: tuple[str, ...] = ()) -> Any:
    """A dict under one of the `skipped` keys is stepped over, and stands as None."""

    def read(at: int, stop: int) -> list[Any]:
        values: list[Any] = []
        while at < stop:
            colon = data.index(b":", at)
            end = colon + 1 + int(data[at:colon])
            if not colon < end < stop:
                raise ValueError("a length is wrong")
            tag, at = data[end], end + 1
            if tag == _BYTES:
                values.append(data[colon + 1 : end])
            elif tag == _LIST:
                values.append(read(colon + 1, end))
            elif tag != _DICT:
                values.append(_SCALARS[tag](data[colon + 1 : end]))
            elif values and values[-1] in skipped:
                values.append(None)
            else:
                entries = iter(read(colon + 1, end))
                values.append(dict(zip(entries, entries, strict=True)))
        return values

    (value,) = read(0, len(data))
    return value


class Encoded(bytes):
    """A value that has been through `dumps` already."""


def dumps(value: Any) -> bytes:
    kind = type(value)
    if kind is bytes:
        return b"%d:%b," % (len(value), value)
    if kind is Encoded:
        return bytes(value)
    if kind is str:
        data, tag = value.encode(), b";"
    elif kind is list or kind is tuple:
        data, tag = b"".join(map(dumps, value)), b"]"
    elif kind is dict:
        data, tag = b"".join([dumps(key) + dumps(entry) for key, entry in value.items()]), b"}"
    elif value is None:
        data, tag = b"", b"~"
    else:
        data, tag = str(value).lower().encode(), {bool: b"!", int: b"#", float: b"^"}[kind]
    return b"%d:%b%b" % (len(data), data, tag)
