"""Decoding the operands of Dalvik instructions."""

from collections.abc import Iterator, Sequence

from tiktok_mobile.wire.dex import Code

# Code units of each opcode, sixteen opcodes a group.
WIDTHS = [
    int(width)
    for width in "1123123123111111" "1112322352232112" "2122333112333222" "2222222222222211"
    "1111222222222222" "2222222222222222" "2222222222222233" "3331333331111111"
    "1111111111111111" "2222222222222222" "2222222222222222" "1111111111111111"
    "1111111111111111" "2222222222222222" "2221111111111111" "1111111111443322"
]  # fmt: skip


def strings_in(code: Code) -> Iterator[str]:
    """A method's string constants."""
    pc, units = 0, code.units
    while pc < len(units) and units[pc] not in (0x100, 0x200, 0x300):  # tables follow the last instruction
        op = units[pc] & 0xFF
        if op in (0x1A, 0x1B):
            yield code.dex.string(string_index(units, pc))
        pc += WIDTHS[op]


def signed(units: Sequence[int], start: int, end: int) -> int:
    """The signed number in one or two code units."""
    if end - start == 1:
        return (units[start] ^ 0x8000) - 0x8000
    return ((units[start] | units[start + 1] << 16) ^ 0x80000000) - 0x80000000


def constant(units: Sequence[int], at: int) -> int:
    op = units[at] & 0xFF
    if op == 0x12:
        return (units[at] >> 12 ^ 8) - 8
    return signed(units, at + 1, at + WIDTHS[op]) << (16 if op == 0x15 else 0)


def call_registers(units: Sequence[int], at: int, ranged: bool) -> Sequence[int]:
    head, packed = units[at], units[at + 2]
    if ranged:
        return range(packed, packed + (head >> 8))
    return (packed & 0xF, packed >> 4 & 0xF, packed >> 8 & 0xF, packed >> 12, head >> 8 & 0xF)[: head >> 12]


def switch_cases(units: Sequence[int], at: int) -> dict[int, int]:
    table = at + signed(units, at + 1, at + 3)
    size, packed = units[table + 1], units[table] == 0x100
    words = [
        signed(units, i, i + 2)
        for i in range(table + 2, table + 2 + 2 * size + (2 if packed else 2 * size), 2)
    ]
    keys = range(words[0], words[0] + size) if packed else words[:size]
    return {key: at + offset for key, offset in zip(keys, words[len(words) - size :], strict=True)}


def string_index(units: Sequence[int], at: int) -> int:
    """The operand of const-string or its jumbo form."""
    return units[at + 1] | (units[at + 2] << 16 if units[at] & 0xFF == 0x1B else 0)
