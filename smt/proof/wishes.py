"""What makes a witness simple: no needless poison, tidy objects, and small numbers."""

from __future__ import annotations

from collections.abc import Iterator

from smt import terms as bv
from smt.ir.behaviour import Behaviour
from smt.memory import origin
from smt.proof.problem import Wish
from smt.terms import Term
from smt.values import Scalar, leaves
from smt.world import World

LIMITS = (2, 16, 256, 1 << 16)
SHAPES = ((64, 0), (1024, 512), (1 << 20, 1 << 19), (1 << 40, 1 << 39))
"""Sizes of objects, each with the offset of the pointer into it."""

MAX_LOADED = 4


def wishes(world: World, source: Behaviour) -> list[Wish]:
    arguments = leaves(world.arguments)
    read = (value for _, each, value in source.trace if each.opcode in ("load", "call"))
    inputs = arguments + [leaf for value in read for leaf in leaves(value)]
    found: list[Wish] = [[bv.all_of([~value.poison for value in inputs])]]
    found += [[~value.poison] for value in arguments]
    found.append([bv.eq(world.returning_calls, -1), ~world.unwinds])
    pointers = [value for value in arguments if value.origin]
    found += [list(_placements(world, pointers, index)) for index in range(len(pointers))]
    for value in inputs[: len(arguments) + MAX_LOADED]:
        limits = [limit for limit in LIMITS if not value.origin and not limit >> value.bits.width]
        found.append([bv.ult(value.bits + limit // 2, limit) for limit in limits])
    return [wish for wish in found if wish]


def _placements(world: World, pointers: list[Scalar], index: int) -> Iterator[Term]:
    """An object of its own at a round address, else near an earlier pointer, else anywhere."""
    objects, pointer = world.objects, pointers[index]
    obj = _object(pointer)
    base, size = objects.base(obj), objects.size(obj)
    usable = ~objects.dead(obj) & ~objects.readonly(obj)
    for length, offset in SHAPES:
        start = max(0x10000, 2 * length) * (index + 1)
        if not (start + length) >> objects.index_width:
            place = bv.eq(pointer.bits, start + offset) & bv.eq(pointer.bits - base, offset)
            yield usable & place & bv.eq(size, length)
    for earlier in pointers[:index]:
        yield bv.eq(obj, _object(earlier)) & bv.ult(pointer.bits - earlier.bits + 32, 64)
    yield usable & objects.contains(obj, pointer.bits)


def _object(pointer: Scalar) -> Term:
    assert pointer.origin
    return origin.object_of(pointer.origin)
