"""Cut points: find inner values that agree on samples, prove them equal, and merge them.

Working upwards from the inputs, each lemma is about one small change. A product whose operands
were merged becomes the same term on both sides, and is never looked into.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import islice

from smt import terms as bv
from smt.proof.context import GLANCE_SECONDS, Context, is_opaque, is_product, shared_by, unveiled
from smt.proof.rivals import BOTH, SIDES, Rivals
from smt.terms import Term
from smt.terms.core import make, subterms
from smt.terms.evaluate import Columns
from smt.terms.integers import is_integer_friendly
from smt.terms.meaning import DIVISIONS
from smt.terms.solver import Budget, impossible

MAX_RIVALS = 2
MAX_MISSES = 12
"""Wrong guesses after which a sweep gives up. A lemma that holds makes up for two."""


def sweep(
    context: Context, claim: Term, samples: Columns, budget: Budget, lemma_seconds: float
) -> Term:
    """A claim that means the same wherever the premise holds."""
    sides = _sides(claim)
    given = subterms([context.premise, *[term for term in sides if sides[term] == BOTH]])
    merged = {term: term for term in given}
    own = [term for term in subterms([claim], merged) if term not in merged]
    operands = {arg for term in own if term.width > 1 for arg in term.args}
    rivals = Rivals(context, samples)
    lemmas = _Lemmas(context, rivals, budget, lemma_seconds)
    for term in given:
        if term.op not in ("const", "seal") and (term.width > 1 or term in operands):
            rivals.add(term, sides[term])
    for term in own:
        args = tuple([merged[arg] for arg in term.args])
        new = term if args == term.args else make(term.op, term.width, args, term.data)
        if new.op not in ("const", "seal") and (term.width > 1 or term in operands):
            new = lemmas.representative(new, sides[term])
        merged[term] = new
    return merged[claim]


def _sides(claim: Term) -> defaultdict[Term, int]:
    """On which sides of the claim's equations each term stands."""
    sides: defaultdict[Term, int] = defaultdict(int)
    for part in bv.conjuncts(claim):
        for side, root in zip(SIDES, part.args if part.op == "eq" else [part], strict=False):
            for term in subterms([root]):
                sides[term] |= side
    return sides


class _Lemmas:
    def __init__(self, context: Context, rivals: Rivals, budget: Budget, seconds: float) -> None:
        self.context = context
        self.rivals = rivals
        self.budget = budget
        self.seconds = seconds
        self.misses = 0

    def representative(self, term: Term, side: int) -> Term:
        """A term over an earlier one that is proved equal to this one, or else the term itself."""
        if term in self.rivals.sides or self.misses >= MAX_MISSES or self.budget.left <= 0:
            return term
        candidates = dict.fromkeys(self.rivals.of(term, side) if term.args else ())
        for other in () if term in candidates else islice(candidates, MAX_RIVALS):
            budget = self.budget.at_most(self.seconds)
            if self._equal(term, other, budget):
                self.misses = max(0, self.misses - 2)
                return other
            # What lies above a lemma that is too hard is harder still.
            self.misses += 1 if budget.left > 0 else MAX_MISSES
        self.rivals.add(term, side)
        return term

    def _equal(self, new: Term, old: Term, budget: Budget) -> bool:
        same = bv.eq(new, old)
        if same.op == "const":
            return same is bv.TRUE
        if is_opaque(new) and _shape(new) == _shape(old):
            pairs = zip(self.rivals.operands(new), self.rivals.operands(old), strict=True)
            return all(self._equal(*pair, budget) for pair in pairs)
        shared = shared_by(new, old)
        products = [t for t in subterms([same], shared) if t not in shared and is_product(t)]
        for hidden in unveiled(same, shared):
            glance = budget.at_most(GLANCE_SECONDS)
            if self.context.implies(same, glance, hidden):
                return True
            if glance.left <= 0 and not products:
                in_integers = self._holds_in_integers(same, hidden, budget)
                return in_integers or self.context.implies(same, budget, hidden)
            if glance.left <= 0:
                break
        return bool(products) and self._holds_with(products, same, shared, budget)

    def _holds_with(
        self, products: list[Term], same: Term, shared: set[Term], budget: Budget
    ) -> bool:
        """The glances hid these products, though the two terms differ in them."""
        if any(term.op in DIVISIONS for term in products):
            return impossible(~same, shared, budget, in_integers=True)
        if self._holds_in_integers(same, shared, budget):
            return True
        return impossible(self.context.about(same) & ~same, shared, budget)

    def _holds_in_integers(self, same: Term, hidden: set[Term], budget: Budget) -> bool:
        formula, half = self.context.about(same) & ~same, budget.at_most(budget.left / 2)
        return is_integer_friendly(same) and impossible(formula, hidden, half, in_integers=True)


def _shape(term: Term) -> object:
    return term.op, term.data, *[arg.width for arg in term.args]
