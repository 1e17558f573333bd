"""protobuf's wire format, for what has to be done without a schema."""

from collections.abc import Iterator

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def split_fields(data: bytes) -> Iterator[tuple[bytes, int, bytes]]:
    """Key, wire type and payload of each field. IndexError means that this isn't a message."""
    at = 0
    while at < len(data):
        key, start = _read_varint(data, at)
        encoded_key, wire_type = data[at:start], key & 7
        if wire_type == VARINT:
            at = _read_varint(data, start)[1]
        elif wire_type == DELIMITED:
            length, start = _read_varint(data, start)
            at = start + length
        else:
            at = start + {FIXED64: 8, FIXED32: 4}.get(wire_type, len(data) + 1)
        if at > len(data) or key < 8:
            raise IndexError
        yield encoded_key, wire_type, data[start:at]


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for size in range(10):
        value |= (data[at + size] & 0x7F) << 7 * size
        if data[at + size] < 0x80:
            return value, at + size + 1
    raise IndexError
