"""Small queries in place of a large one: hide what is hard, and leave out what is unrelated."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator
from itertools import count

from smt import terms as bv
from smt.terms import Term
from smt.terms.core import subterms
from smt.terms.meaning import DIVISIONS
from smt.terms.solver import Budget, impossible

GLANCE_SECONDS = 0.01
NEAR_LEVELS = 6
"""Two shared terms may be equal for a reason that lies this far under them."""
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
    """The variables, opaque terms and hidden terms in each term, as a set of bits."""

    def __init__(self, hidden: Container[Term] = ()) -> None:
        self._hidden = hidden
        self._numbers = count()

    def __missing__(self, term: Term) -> int:
        leaves = 0
        if term.op == "var" or term in self._hidden or is_opaque(term):
            leaves = 1 << next(self._numbers)
        else:
            for arg in term.args:
                leaves |= self[arg]
        self[term] = leaves
        return leaves


def shared_by(a: Term, b: Term) -> set[Term]:
    return {term for term in {*subterms([a])}.intersection(subterms([b])) if term.op != "const"}


def unveiled(claim: Term, hidden: set[Term]) -> Iterator[set[Term]]:
    """Ever fewer of the hidden terms: all, those that lie deep under the claim, and none."""
    yield hidden
    for _ in range(NEAR_LEVELS):
        hidden = hidden.difference(subterms([claim], hidden))
    if hidden:
        yield hidden
    yield set()


class Context:
    """A premise, of which each query takes only the facts that speak of its own unknowns."""

    def __init__(self, premise: Term, leaves: Leaves) -> None:
        self.premise = premise
        self.leaves = leaves

    def implies(self, claim: Term, budget: Budget, hidden: Collection[Term] = ()) -> bool:
        """Whether the claim follows, even with these, products and unknown functions hidden."""
        facts = self.about(claim)
        if hidden:
            facts = Context(facts, Leaves(hidden)).about(claim)
        formula = facts & ~claim
        opaque = filter(is_opaque, subterms([formula], hidden))
        return impossible(formula, {*hidden, *opaque}, budget)

    def touching(self, claim: Term) -> Term:
        """The facts that share an unknown with the claim."""
        leaves = self.leaves[claim]
        return bv.all_of(
            [fact for fact in bv.conjuncts(self.premise) if self.leaves[fact] & leaves]
        )

    def about(self, claim: Term) -> Term:
        """The facts that speak of nothing but the claim's unknowns."""
        return bv.all_of(self.facts_about(self.leaves[claim]))

    def facts_about(self, leaves: int) -> list[Term]:
        return [fact for fact in bv.conjuncts(self.premise) if not self.leaves[fact] & ~leaves]
