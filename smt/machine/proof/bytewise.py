"""Splits a claim about the byte at any address into one for each byte that a write covers.

The lanes of a vector and the bytes of a block copy then meet their counterparts one by one.
"""

from __future__ import annotations

from collections.abc import Iterator

from smt import terms as bv
from smt.proof.problem import Goal
from smt.terms import Term
from smt.terms.core import substitute, subterms
from smt.terms.linear import linear

WIDE_BYTES = 9
"""Any write beyond a register. A narrower one that both sides make is better compared whole."""
MAX_BYTES = 128


def by_byte(goal: Goal, probe: Term) -> list[Goal] | None:
    """Goals that together imply this one, or None if the writes are best compared whole."""
    premise, claim = goal
    ranges = [*_ranges(claim, probe)]
    if all(size < WIDE_BYTES for _, _, size in ranges):
        sides = [set(_ranges(side, probe)) for side in claim.args] if claim.op == "eq" else []
        ranges = [each for each in ranges if not all(each in side for side in sides)]
    addresses = dict.fromkeys(start + at for _, start, size in ranges for at in range(size))
    if len(addresses) > MAX_BYTES or not ranges:
        return None
    goals = [(premise & bv.all_of([~hit for hit, _, _ in ranges]), claim)]
    for address in addresses:
        replaced = {probe: address}
        goals.append((substitute(premise, replaced), substitute(claim, replaced)))
    return goals


def _ranges(claim: Term, probe: Term) -> Iterator[tuple[Term, Term, int]]:
    """Each test of the form `probe - start < size`, with its start and its size."""
    for term in subterms([claim]):
        if term.op == "ult" and term.args[1].op == "const" and term.args[1].data <= MAX_BYTES:
            offset, size = term.args
            if offset.width == probe.width and linear([(offset, 1)])[0].get(probe) == 1:
                start = probe - offset
                if probe not in subterms([start]):
                    yield term, start, size.data
