"""Sizes, alignments and offsets, as a `target datalayout` string gives them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from backend.errors import InputError, UnsupportedError
from backend.ir.types import (
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
)

_DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-a:0:64"
_N = "[0-9]{1,8}"
_POINTER = re.compile(rf"p[ue]*({_N})?(?:\(\w+\))?:({_N}):({_N})(?::{_N}(?::({_N}))?)?")
_ALIGNMENT = re.compile(rf"([ifv]{_N}|a)0?:({_N})(?::({_N}))?")
_NON_INTEGRAL = re.compile(rf"ni(?::{_N})+")
_NO_EFFECT_ON_SIZES = re.compile(rf"m:\w|(?:[SPAG]|F[in]){_N}|n{_N}(?::{_N})*|s[0-9:]*|ve")


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


@dataclass(frozen=True, slots=True)
class _Pointer:
    width: int
    alignment: int
    index_width: int


@dataclass(unsafe_hash=True, slots=True)
class DataLayout:
    """Widths are in bits; sizes, offsets and alignments in bytes."""

    text: str
    big_endian: bool = field(default=False, compare=False)
    non_integral_spaces: tuple[int, ...] = field(default=(), compare=False)
    _pointers: dict[int, _Pointer] = field(default_factory=dict, compare=False, repr=False)
    _alignments: dict[str, int] = field(default_factory=dict, compare=False, repr=False)
    _preferred: dict[str, int] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    @lru_cache(maxsize=64)
    def parse(text: str) -> DataLayout:
        layout = DataLayout(text)
        for part in (f"{_DEFAULTS}-{text}" if text else _DEFAULTS).split("-"):
            layout._apply(part)
        return layout

    def _apply(self, part: str) -> None:
        if part in ("e", "E"):
            self.big_endian = part == "E"
        elif match := _POINTER.fullmatch(part):
            space, width, alignment, index = (int(group or 0) for group in match.groups())
            if not width or index > width:
                raise InputError(f"the data layout has a bad pointer width in '{part}'")
            self._pointers[space] = _Pointer(width, _bytes(alignment, part), index or width)
        elif match := _ALIGNMENT.fullmatch(part):
            self._alignments[match[1]] = _bytes(int(match[2]) or 8, part)
            self._preferred[match[1]] = _bytes(int(match[3] or match[2]) or 8, part)
        elif _NON_INTEGRAL.fullmatch(part):
            self.non_integral_spaces = tuple(map(int, part[3:].split(":")))
        elif not _NO_EFFECT_ON_SIZES.fullmatch(part):
            raise InputError(f"the data layout has an unknown part '{part}'")

    def _pointer(self, space: int) -> _Pointer:
        return self._pointers.get(space) or self._pointers[0]

    def pointer_width(self, space: int = 0) -> int:
        return self._pointer(space).width

    def index_width(self, space: int = 0) -> int:
        return self._pointer(space).index_width

    def bit_width(self, type_: Type) -> int:
        """The width of a scalar or a vector."""
        if isinstance(type_, IntType | FloatType):
            return type_.width
        if isinstance(type_, PointerType):
            return self.pointer_width(type_.space)
        if isinstance(type_, VectorType):
            return type_.count * self.bit_width(type_.element)
        raise UnsupportedError(f"type {type_}")

    def store_size(self, type_: Type) -> int:
        """The bytes that a store may write."""
        if isinstance(type_, ArrayType):
            return type_.count * self.alloc_size(type_.element)
        if isinstance(type_, StructType):
            return self._offsets_and_size(type_)[1]
        return (self.bit_width(type_) + 7) // 8

    def alloc_size(self, type_: Type) -> int:
        """The distance between neighbours in an array."""
        return _round_up(self.store_size(type_), self.alignment(type_))

    def alignment(self, type_: Type) -> int:
        if isinstance(type_, IntType):
            return self._alignments.get(f"i{type_.width}") or self._odd_alignment(type_.width)
        if isinstance(type_, PointerType):
            return self._pointer(type_.space).alignment
        if isinstance(type_, ArrayType):
            return self.alignment(type_.element)
        if isinstance(type_, StructType):
            if type_.packed:
                return 1
            return max([self._alignments["a"], *map(self.alignment, type_.fields)])
        kind = "v" if isinstance(type_, VectorType) else "f"
        natural = 1 << (self.store_size(type_) - 1).bit_length()
        return self._alignments.get(f"{kind}{self.bit_width(type_)}", natural)

    def preferred_alignment(self, type_: Type) -> int:
        if isinstance(type_, ArrayType):
            return self.preferred_alignment(type_.element)
        if isinstance(type_, StructType):
            return max(self._preferred["a"], self.alignment(type_))
        return replace(self, _alignments=self._preferred).alignment(type_)

    def _odd_alignment(self, width: int) -> int:
        """An unlisted integer aligns as the next wider one, or else as the widest."""
        listed = sorted(int(name[1:]) for name in self._alignments if name[0] == "i")
        return self._alignments[f"i{next((w for w in listed if w > width), listed[-1])}"]

    def field_offsets(self, struct: StructType) -> tuple[int, ...]:
        return self._offsets_and_size(struct)[0]

    def _offsets_and_size(self, struct: StructType) -> tuple[tuple[int, ...], int]:
        offsets, size, strictest = [], 0, 1
        for member in struct.fields:
            alignment = 1 if struct.packed else self.alignment(member)
            strictest = max(strictest, alignment)
            size = _round_up(size, alignment)
            offsets.append(size)
            size += self.alloc_size(member)
        return tuple(offsets), _round_up(size, strictest)


def _bytes(bits: int, part: str) -> int:
    if bits < 8 or bits & (bits - 1):
        raise InputError(f"the data layout has a bad alignment in '{part}'")
    return bits // 8
