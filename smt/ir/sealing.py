"""Long chains of arithmetic, in which each value is sealed against rewrites.

A normal form spreads one small change over all that follows it, and grows with the square of the
chain. Between seals, the change stays where the pass made it, and takes one small lemma.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from backend.ir.model import Function, Instruction
from backend.ir.types import IntType
from smt import terms as bv
from smt.ir.behaviour import Behaviour
from smt.terms import Term
from smt.terms.evaluate import Columns
from smt.terms.linear import linear
from smt.values import Scalar, leaves
from smt.verdict import Limits

LONG_CHAIN = 64
SHALLOW = 8
"""A chain's first values stay open, since an index or a widened load is best in normal form."""


def needs_seals(source: Function, limits: Limits) -> bool:
    wanted = limits.seal and not limits.plain
    return wanted and max(_depths(source).values(), default=0) > LONG_CHAIN


def deep_values(function: Function) -> set[Instruction]:
    return {each for each, depth in _depths(function).items() if depth > SHALLOW}


def _depths(function: Function) -> dict[Instruction, int]:
    """A phi counts for three, since the branch before it is part of its term."""
    depths: dict[Instruction, int] = {}
    for each in function.instructions():
        if isinstance(each.type, IntType):
            earlier = [depths.get(o, 0) for o in each.operands if isinstance(o, Instruction)]
            depths[each] = (3 if each.opcode == "phi" else 1) + max(earlier, default=0)
    return depths


def sealed(value: Scalar) -> Scalar:
    """Addresses and conditions stay open: memory and control flow are told apart by their form."""
    if value.origin or value.bits.width == 1:
        return value
    return Scalar(bv.sealed(value.bits), value.poison)


def sealing_like(source: Behaviour, samples: Columns) -> Callable[[Term], Term]:
    """For machine code: seals the bits that, on the samples, are one of the source's values."""
    values = [leaf.bits for _, _, value in source.trace for leaf in leaves(value)]
    known = {(each.width, *samples[each]) for each in values if each.op == "seal"}
    widths = sorted({signature[0] for signature in known}, reverse=True)

    @cache
    def seal(value: Term) -> Term:
        least = value.width if _may_be_address(value) else 0
        for width in (width for width in widths if least <= width <= value.width):
            mask = (1 << width) - 1
            low = [number & mask for number in samples[value]]
            if (width, *low) in known and len(set(low)) > 1:
                return bv.insert(value, bv.sealed(bv.trunc(value, width)), 0)
        return value

    return seal


def _may_be_address(value: Term) -> bool:
    """The low bits of a base plus an index look like the index, but the base must stay in sight."""
    if value.op != "sum":
        return False
    unknowns = ((bv.extension_of(atom) or (atom,))[0] for atom in linear([(value, 1)])[0])
    return any(each.op == "var" and each.width > 32 for each in unknowns)
