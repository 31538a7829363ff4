"""Values of IR types as bytes in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from backend.ir.layout import DataLayout
from backend.ir.types import IntType, PointerType, StructType, Type, VectorType, members_of
from smt import terms as bv
from smt.memory import origin
from smt.memory.history import Memory, Plane
from smt.memory.writes import Store
from smt.terms import Term
from smt.values import Scalar


@dataclass(frozen=True)
class Place:
    address: Term
    obj: Term

    def plus(self, offset: int) -> Place:
        return Place(self.address + offset, self.obj) if offset else self


def packed_as(type_: Type, layout: DataLayout) -> IntType | None:
    """The integer that stands in memory for a vector whose lanes are not whole bytes."""
    if isinstance(type_, VectorType) and layout.bit_width(type_.element) % 8:
        return IntType(layout.bit_width(type_))
    return None


def member_offsets(type_: Type, layout: DataLayout) -> Iterator[tuple[int, Type]]:
    if isinstance(type_, StructType):
        yield from zip(layout.field_offsets(type_), type_.fields, strict=False)
        return
    size = layout.store_size if isinstance(type_, VectorType) else layout.alloc_size
    for index, member in enumerate(members_of(type_)):
        yield index * size(member), member


def store_scalar(
    memory: Memory, guard: Term, place: Place, value: Scalar, layout: DataLayout
) -> Memory:
    """The spare bits of the last byte become zero."""
    bits = _in_memory_order(bv.zext(value.bits, -(-value.bits.width // 8) * 8), layout)
    return Store(memory, guard, place.address, place.obj, Scalar(bits, value.poison, value.origin))


def store_undef(memory: Memory, guard: Term, place: Place, size: Term | int) -> Memory:
    size, byte = bv.like(place.address, size), Scalar(bv.const(0, 8))
    return Store(memory, guard, place.address, place.obj, byte, repeat=size, undef=True)


def load_scalar(
    memory: Memory, place: Place, type_: Type, layout: DataLayout, undef: Callable[[int], Term]
) -> Scalar:
    """One poison byte makes the value poison, and so does a spare bit that is set."""
    width, is_pointer = layout.bit_width(type_), isinstance(type_, PointerType)
    size = layout.store_size(type_)
    whole = memory.stored_at(place.address, place.obj, size)

    def junk() -> Term:
        return _in_memory_order(bv.zext(undef(width), 8 * size), layout)

    whole = whole or _from_bytes(memory, place, size, is_pointer, junk)
    bits = _in_memory_order(whole.bits, layout)
    value = Scalar(bv.trunc(bits, width), whole.poison)
    if is_pointer:
        value.origin = whole.origin or origin.nothing()
    return value.poisoned_if(bv.ne(bv.lshr(bits, width), 0)) if width < bits.width else value


def _from_bytes(
    memory: Memory, place: Place, size: int, is_pointer: bool, junk: Callable[[], Term]
) -> Scalar:
    addresses = [place.address + offset for offset in range(size)]

    def plane(which: Plane) -> list[Term]:
        return [memory.read(which, address, place.obj) for address in addresses]

    parts, undefined = plane(Plane.BITS), plane(Plane.UNDEF)
    if any(flag is not bv.FALSE for flag in undefined):
        choices = zip(undefined, bv.split(junk(), 8), parts, strict=True)
        parts = [bv.ite(*choice) for choice in choices]
    value = Scalar(bv.join(parts), bv.any_of(plane(Plane.POISON)))
    if is_pointer:
        first, *rest = plane(Plane.ORIGIN)
        whole = bv.all_of([bv.eq(first, other) for other in rest])
        value.origin = bv.ite(whole, first, origin.nothing())
    return value


def _in_memory_order(bits: Term, layout: DataLayout) -> Term:
    return bv.reverse(bits, 8) if layout.big_endian else bits
