"""Floating-point constants, between their text and their bits."""

from __future__ import annotations

import re
import struct

from backend.ir.types import FloatType

FLOAT_TYPES = {
    name: FloatType(name, width)
    for name, width in [
        ("half", 16),
        ("bfloat", 16),
        ("float", 32),
        ("double", 64),
        ("x86_fp80", 80),
        ("fp128", 128),
        ("ppc_fp128", 128),
    ]
}
_OWN_PREFIX = {"half": "H", "bfloat": "R", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}
_FRACTION_BITS = {"half": 10, "bfloat": 7, "float": 23, "double": 52}
_DOUBLE = FLOAT_TYPES["double"]
_DECIMAL = re.compile(r"[-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?")
_HEXADECIMAL = re.compile(r"0x([HRKLM]?)([0-9A-Fa-f]+)")


def float_bits(text: str, type_: FloatType) -> int | None:
    """The bits of a literal, or None unless it is exactly a value of the type."""
    if match := _HEXADECIMAL.fullmatch(text):
        bits = int(match[2], 16)
        if match[1]:
            fits = match[1] == _OWN_PREFIX.get(type_.name) and not bits >> type_.width
            return _low_half_first(bits, type_) if fits else None
    elif _DECIMAL.fullmatch(text):
        bits = int.from_bytes(struct.pack(">d", float(text)))
    else:
        return None
    if type_.name not in _FRACTION_BITS or bits >> 64:
        return None
    narrow = _convert(bits, _DOUBLE, type_)
    return narrow if _convert(narrow, type_, _DOUBLE) == bits else None


def float_text(bits: int, type_: FloatType) -> str:
    if prefix := _OWN_PREFIX.get(type_.name):
        return f"0x{prefix}{_low_half_first(bits, type_):0{type_.width // 4}X}"
    return f"0x{_convert(bits, type_, _DOUBLE):016X}"


def _low_half_first(bits: int, type_: FloatType) -> int:
    return bits >> 64 | bits % 2**64 << 64 if type_.width == 128 else bits


def _convert(bits: int, source: FloatType, target: FloatType) -> int:
    """Change format, cutting off what does not fit. A NaN keeps its payload and stays as loud."""
    old_bits, new_bits = _FRACTION_BITS[source.name], _FRACTION_BITS[target.name]
    old_top = (1 << source.width - 1 - old_bits) - 1
    new_top = (1 << target.width - 1 - new_bits) - 1
    sign = bits >> source.width - 1 << target.width - 1
    exponent, fraction = bits >> old_bits & old_top, bits % (1 << old_bits)
    if exponent == old_top:
        return sign | new_top << new_bits | fraction << new_bits >> old_bits
    significand = fraction | bool(exponent) << old_bits
    if not significand:
        return sign
    scale = max(exponent, 1) - old_top // 2 - old_bits
    exponent = max(scale + significand.bit_length() - 1 + new_top // 2, 1)
    shift = scale - (exponent - new_top // 2 - new_bits)
    significand = significand << shift if shift >= 0 else significand >> -shift
    return sign | min((exponent - 1 << new_bits) + significand, new_top << new_bits)
