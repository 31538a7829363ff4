"""When the target's value may stand for the source's."""

from __future__ import annotations

from collections.abc import Iterator

from smt import terms as bv
from smt.ir.behaviour import Behaviour
from smt.memory import origin
from smt.terms import Term
from smt.values import Scalar, Value, leaves
from smt.verdict import Kind


def same_value(source: Scalar, target: Scalar, is_pointer: bool) -> Term:
    """Poison aside. No object lies at null, so provenance does not matter there."""
    same = bv.eq(source.bits, target.bits)
    if not is_pointer or not source.origin or not target.origin:
        return same
    covered = origin.covers(target.origin, source.origin)
    return same if covered is bv.TRUE else same & (covered | bv.eq(source.bits, 0))


def value_goals(
    source: Behaviour, target: Behaviour, old: Value, new: Value, pointers: list[bool]
) -> Iterator[tuple[Kind, Term, Term]]:
    """What must hold of each scalar: a kind of failure, a premise and a claim."""
    uses = [(old, new)]
    if any(map(target.choices.varies, leaves(new))):
        # Two uses of the target's value may differ only if two of the source's may.
        source.choices.place = target.choices.place = "second use"
        uses.append((source.choices.use_whole(old), target.choices.use_whole(new)))
    for use in uses:
        for a, b, is_pointer in zip(*map(leaves, use), pointers, strict=True):
            yield Kind.POISON, ~a.poison, ~b.poison
            yield Kind.VALUE, ~a.poison, same_value(a, b, is_pointer)
