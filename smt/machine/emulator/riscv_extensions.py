"""RISC-V's Zba, Zbb, Zbs and Zicond, on which unicorn traps.

They are decoded from the object code and computed on plain integers, apart from the prover's
semantics, so that a run is still a second opinion.
"""

from __future__ import annotations

from collections.abc import Callable

Operation = Callable[[int, int], int]

_REGISTER, _IMMEDIATE, _REGISTER_WORD, _IMMEDIATE_WORD = 0x33, 0x13, 0x3B, 0x1B
_WORD = 0xFFFF_FFFF


def _signed(value: int, width: int = 64) -> int:
    return (value + (1 << width - 1)) % (1 << width) - (1 << width - 1)


def _rotate(value: int, right: int, width: int) -> int:
    return _signed(value % (1 << width) * ((1 << width) + 1) >> right % width, width)


def _trailing_zeros(value: int, width: int) -> int:
    return min((value & -value).bit_length() - 1, width) if value else width


def _bytes(value: int) -> bytes:
    return value.to_bytes(8, "little")


_UNARY: dict[tuple[int, int, int], Callable[[int], int]] = {
    (_IMMEDIATE, 1, 0x600): lambda a: 64 - a.bit_length(),
    (_IMMEDIATE, 1, 0x601): lambda a: _trailing_zeros(a, 64),
    (_IMMEDIATE, 1, 0x602): int.bit_count,
    (_IMMEDIATE, 1, 0x604): lambda a: _signed(a, 8),
    (_IMMEDIATE, 1, 0x605): lambda a: _signed(a, 16),
    (_IMMEDIATE, 5, 0x287): lambda a: int.from_bytes([b and 255 for b in _bytes(a)], "little"),
    (_IMMEDIATE, 5, 0x6B8): lambda a: int.from_bytes(_bytes(a), "big"),
    (_IMMEDIATE_WORD, 1, 0x600): lambda a: 32 - (a & _WORD).bit_length(),
    (_IMMEDIATE_WORD, 1, 0x601): lambda a: _trailing_zeros(a, 32),
    (_IMMEDIATE_WORD, 1, 0x602): lambda a: (a & _WORD).bit_count(),
    (_REGISTER_WORD, 4, 0x080): lambda a: a & 0xFFFF,
}
"""By the major opcode, funct3 and the top twelve bits."""

_BY_AMOUNT: dict[tuple[int, int], Operation] = {
    (1, 0x14): lambda a, b: a | 1 << b % 64,
    (1, 0x24): lambda a, b: a & ~(1 << b % 64),
    (1, 0x34): lambda a, b: a ^ 1 << b % 64,
    (5, 0x24): lambda a, b: a >> b % 64 & 1,
    (5, 0x30): lambda a, b: _rotate(a, b, 64),
}
_BINARY: dict[tuple[int, int, int], Operation] = {
    **{(major, *key): op for key, op in _BY_AMOUNT.items() for major in (_REGISTER, _IMMEDIATE)},
    (_REGISTER, 1, 0x30): lambda a, b: _rotate(a, -b, 64),
    (_REGISTER, 2, 0x10): lambda a, b: 2 * a + b,
    (_REGISTER, 4, 0x10): lambda a, b: 4 * a + b,
    (_REGISTER, 6, 0x10): lambda a, b: 8 * a + b,
    (_REGISTER, 4, 0x20): lambda a, b: a ^ ~b,
    (_REGISTER, 6, 0x20): lambda a, b: a | ~b,
    (_REGISTER, 7, 0x20): lambda a, b: a & ~b,
    (_REGISTER, 4, 0x05): lambda a, b: min(a, b, key=_signed),
    (_REGISTER, 5, 0x05): min,
    (_REGISTER, 6, 0x05): lambda a, b: max(a, b, key=_signed),
    (_REGISTER, 7, 0x05): max,
    (_REGISTER, 5, 0x07): lambda a, b: a if b else 0,
    (_REGISTER, 7, 0x07): lambda a, b: 0 if b else a,
    (_REGISTER_WORD, 0, 0x04): lambda a, b: (a & _WORD) + b,
    (_REGISTER_WORD, 2, 0x10): lambda a, b: 2 * (a & _WORD) + b,
    (_REGISTER_WORD, 4, 0x10): lambda a, b: 4 * (a & _WORD) + b,
    (_REGISTER_WORD, 6, 0x10): lambda a, b: 8 * (a & _WORD) + b,
    (_REGISTER_WORD, 1, 0x30): lambda a, b: _rotate(a, -b, 32),
    (_REGISTER_WORD, 5, 0x30): lambda a, b: _rotate(a, b, 32),
    (_IMMEDIATE_WORD, 1, 0x04): lambda a, b: (a & _WORD) << b,
    (_IMMEDIATE_WORD, 5, 0x30): lambda a, b: _rotate(a, b, 32),
}
"""By the major opcode, funct3 and funct7. A shift amount takes the lowest bit of funct7."""


def compute(word: int, read: Callable[[int], int]) -> tuple[int, int] | None:
    """The number of the register that an instruction writes, and the value. None for any other."""
    major, function, top = word & 0x7F, word >> 12 & 7, word >> 20
    first, by_immediate = read(word >> 15 & 31), major in (_IMMEDIATE, _IMMEDIATE_WORD)
    if unary := _UNARY.get((major, function, top)):
        result = unary(first)
    elif binary := _BINARY.get((major, function, top >> 5 & ~int(by_immediate))):
        result = binary(first, top & 63 if by_immediate else read(top & 31))
    else:
        return None
    return word >> 7 & 31, result % (1 << 64)
