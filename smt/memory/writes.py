"""The two kinds of write: a store of a scalar, and a copy of bytes."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from smt import terms as bv
from smt.memory import origin
from smt.memory.history import Memory, Plane, Write
from smt.terms import Term
from smt.values import Scalar

WORD_COPY = 16
"""The most bytes that a pass moves with one load."""

Stretch = tuple[int, Term]
"""Bytes that lie side by side, and the distance of the first from some address."""


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    joined: list[Stretch] = []
    for start, bits in sorted(stretches, key=lambda stretch: stretch[0]):
        if joined and joined[-1][0] + joined[-1][1].width // 8 == start:
            start, low = joined.pop()
            bits = bv.concat(bits, low)
        joined.append((start, bits))
    return joined


def _byte_of(bits: Term, offset: Term) -> Term:
    index_width = (bits.width // 8 - 1).bit_length()
    if not index_width:
        return bits
    return bv.trunc(bv.lshr(bits, bv.zext(bv.trunc(offset, index_width), bits.width) * 8), 8)


class Store(Write):
    """A scalar, with its lowest-addressed byte in the low bits. A single byte is repeated."""

    def __init__(
        self,
        previous: Memory,
        guard: Term,
        address: Term,
        obj: Term,
        value: Scalar,
        *,
        repeat: Term | None = None,
        undef: bool = False,
    ) -> None:
        size = repeat or bv.const(value.bits.width // 8, address.width)
        super().__init__(previous, guard, address, obj, size)
        self.value = value
        self.undef = undef
        self.may_hold_undef |= undef
        self._rows: dict[Term, tuple[list[Stretch], Memory]] = {}

    def stored_at(self, address: Term, obj: Term, size: int) -> Scalar | None:
        whole = self.size.data == size == self.value.bits.width // 8 and self.size.op == "const"
        if whole and address is self.address and self.shares_object(obj) is bv.TRUE:
            return None if self.undef else self.value
        return super().stored_at(address, obj, size)

    def _byte(self, plane: Plane, offset: Term) -> Term:
        if plane is not Plane.BITS:
            poison, undef, pointer = self._contents()[1:]
            return {Plane.POISON: poison, Plane.UNDEF: undef, Plane.ORIGIN: pointer}[plane]
        return _byte_of(self.value.bits, offset)

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        """Neighbouring stores read as one, however a compiler splits, merges or orders them."""
        offset, shared = address - self.address, self.shares_object(obj)
        if plane is not Plane.BITS or offset.op == "const" or shared is bv.FALSE:
            return super()._read(plane, address, obj)
        if obj not in self._rows:
            self._rows[obj] = self._row(obj)
        stretches, before = self._rows[obj]
        if not stretches:
            return super()._read(plane, address, obj)
        byte = before.read(plane, address, obj)
        for start, bits in stretches:
            hit = shared & bv.ult(offset - start, bits.width // 8)
            byte = bv.ite(hit, _byte_of(bits, offset - start), byte)
        return byte

    def _row(self, obj: Term) -> tuple[list[Stretch], Memory]:
        """What shows of the latest stores at constant distances, and the memory before them."""
        found: list[Stretch] = []
        covered: set[int] = set()
        memory: Memory = self
        while isinstance(memory, Store) and memory.shares_object(obj) is self.shares_object(obj):
            distance, bits = memory.address - self.address, memory.value.bits
            if distance.op != "const" or memory.size is not bv.like(distance, bits.width // 8):
                break
            start = bv.signed(distance.data, distance.width)
            if (abs(start) + bits.width) >> (distance.width - 1):
                break
            places = range(start, start + bits.width // 8)
            for hidden, (first, *rest) in groupby(places, covered.__contains__):
                if not hidden:
                    found.append((first, bv.extract(bits, 8 * (first - start), 8 + 8 * len(rest))))
            covered.update(places)
            memory = memory.previous
        return _joined(found), memory

    def _contents(self) -> tuple[Term, ...]:
        value = self.value
        return value.bits, value.poison, bv.const(self.undef, 1), value.origin or origin.nothing()


class Source(NamedTuple):
    """Where a copy reads."""

    memory: Memory
    address: Term
    obj: Term


class Copy(Write):
    """Bytes copied as they are, with their poison and provenance."""

    def __init__(
        self, previous: Memory, guard: Term, address: Term, obj: Term, size: Term, source: Source
    ) -> None:
        super().__init__(previous, guard, address, obj, size)
        self.source = source
        self.may_hold_undef = True

    def _byte(self, plane: Plane, offset: Term) -> Term:
        """A short copy is read as the load and the store that may replace it would be."""
        memory, start, obj = self.source
        if offset.op == "const" or self.size.op != "const" or not 0 < self.size.data <= WORD_COPY:
            return memory.read(plane, start + offset, obj)
        parts = [memory.read(plane, start + index, obj) for index in range(self.size.data)]
        if plane is Plane.BITS:
            return _byte_of(bv.join(parts), offset)
        byte = parts[0]
        for index, part in enumerate(parts):
            byte = bv.ite(bv.eq(offset, index), part, byte)
        return byte

    def _contents(self) -> tuple[Term, ...]:
        return self.source.address, self.source.obj, self.source.memory.version()
