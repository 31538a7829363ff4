"""The bytes of an entry of the constant pool, from its text."""

from __future__ import annotations

import re
import struct

from backend.errors import UnsupportedError
from backend.mir.lines import unescape
from backend.mir.parser import SIZES

_SEQUENCE_TYPE = re.compile(r"[<\[](\d+) x (\w+)[>\]] (.*)")
_WORDS = {"undef": "0", "poison": "0", "zeroinitializer": "0"}
"""The assembler emits zeros for all three."""


def bytes_of(text: str) -> bytes:
    """`i64 7`, `<2 x i32> <i32 1, i32 2>` or `c"ab"`. A dump leaves out the outer type."""
    count, element, value = 0, "", text
    if typed := _SEQUENCE_TYPE.fullmatch(text):
        count, element, value = int(typed[1]), typed[2], typed[3]
    try:
        if value.startswith('c"'):
            return unescape(value[2:-1]).encode(errors="surrogateescape")
        if value.startswith(("<", "[")):
            return b"".join(_scalar(*member.split()) for member in value[1:-1].split(", "))
        if count and value.startswith("splat ("):
            return _scalar(*value[7:-1].split()) * count
        return _scalar(element, value) * count if count else _scalar(*value.split())
    except (KeyError, TypeError, ValueError, OverflowError):
        raise UnsupportedError(f"the pool constant {text[:60]}") from None


def _scalar(type_: str, value: str) -> bytes:
    size, value = SIZES[type_], _WORDS.get(value, value)
    if type_.startswith("i"):
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    # A hexadecimal float is spelled as the double of the same value.
    hexadecimal = value.startswith("0x")
    number = struct.unpack("<d", int(value, 16).to_bytes(8, "little"))[0] if hexadecimal else value
    return struct.pack("<f" if size == 4 else "<d", float(number))
