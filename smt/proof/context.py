"""Small queries in place of a large one: hide what is hard, and leave out what is unrelated."""

from __future__ import annotations

from itertools import count

from smt import terms as bv
from smt.terms import Term
from smt.terms.core import subterms
from smt.terms.meaning import DIVISIONS
from smt.terms.solver import Budget, impossible

HARD_WIDTH = 12
"""From this width on, a solver cannot be trusted to see through a multiplier."""


def is_product(term: Term) -> bool:
    """Whether the term takes a wide multiplier or divider."""
    if not term.args or term.args[0].width < HARD_WIDTH:
        return False
    if term.op in ("smulo", "umulo"):
        return term.args[1].op != "const"
    if term.op == "sum":
        factors = (abs(bv.signed(factor, term.width)) for factor in term.data[:-1])
        return any((factor ^ 3 * factor).bit_count() > 6 for factor in factors)
    return term.op == "mul" or term.op in DIVISIONS


def is_opaque(term: Term) -> bool:
    return term.op == "apply" or is_product(term)


class Leaves(dict[Term, int]):
    """The variables and opaque terms in each term, as a set of bits."""

    def __init__(self) -> None:
        self._numbers = count()

    def __missing__(self, term: Term) -> int:
        leaves = 0
        if term.op == "var" or is_opaque(term):
            leaves = 1 << next(self._numbers)
        else:
            for arg in term.args:
                leaves |= self[arg]
        self[term] = leaves
        return leaves


class Context:
    """A premise, of which each query takes only the facts that speak of its own unknowns."""

    def __init__(self, premise: Term, leaves: Leaves) -> None:
        self.premise = premise
        self._leaves = leaves

    def implies(self, claim: Term, budget: Budget) -> bool:
        """Whether the claim follows, even with products and unknown functions hidden."""
        formula = self.about(claim) & ~claim
        return impossible(formula, set(filter(is_opaque, subterms([formula]))), budget)

    def touching(self, claim: Term) -> Term:
        """The facts that share an unknown with the claim."""
        leaves = self._leaves[claim]
        return bv.all_of(
            [fact for fact in bv.conjuncts(self.premise) if self._leaves[fact] & leaves]
        )

    def about(self, claim: Term) -> Term:
        """The facts that speak of nothing but the claim's unknowns."""
        outside = ~self._leaves[claim]
        facts = bv.conjuncts(self.premise)
        return bv.all_of([fact for fact in facts if not self._leaves[fact] & outside])
