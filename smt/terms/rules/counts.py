"""Counts of bits."""

from smt.terms.build import popcount, split, zext
from smt.terms.core import Term, rule
from smt.terms.linear import from_linear, linear


@rule("popcount")
def popcount_by_bytes(term: Term) -> Term | None:
    """Machines count in each byte and add up, with vector instructions or with masks."""
    if term.width == 8:
        return None
    pieces = split(zext(term.args[0], -(-term.width // 8) * 8), 8)
    counts = [(zext(popcount(piece), term.width), 1) for piece in pieces]
    return from_linear(linear(counts), term.width)
