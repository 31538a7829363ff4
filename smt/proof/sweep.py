"""Cut points: find inner values that agree on samples, prove them equal, and merge them.

Working upwards from the inputs, each lemma is about one small change. A product whose operands
were merged becomes the same term on both sides, and is never looked into.
"""

from __future__ import annotations

from collections import defaultdict

from smt import terms as bv
from smt.proof.context import Context, is_opaque, is_product
from smt.terms import Assignment, Term
from smt.terms.core import make, subterms
from smt.terms.meaning import DIVISIONS
from smt.terms.solver import Budget, impossible

LEMMA_SECONDS = 0.1
MAX_RIVALS = 2

Signature = tuple[int, ...]
"""A term's value on each sample."""


def sweep(context: Context, claim: Term, samples: list[Assignment], budget: Budget) -> Term:
    """A claim that means the same wherever the premise holds. The samples must satisfy it."""
    given = subterms([context.premise])
    merged = {term: term for term in given}
    own = [term for term in subterms([claim], merged) if term not in merged]
    if not samples:
        return claim
    classes = _Classes(context, samples, budget)
    for term in given:
        classes.add(term, term)
    for term in own:
        args = tuple([merged[arg] for arg in term.args])
        new = term if args == term.args else make(term.op, term.width, args, term.data)
        merged[term] = classes.representative(term, new) if new.args and budget.left > 0 else new
        classes.add(term, merged[term])
    return merged[claim]


class _Classes:
    """The terms met so far, by their values on the samples. Only some are worth a lemma."""

    def __init__(self, context: Context, samples: list[Assignment], budget: Budget) -> None:
        self.context = context
        self.samples = samples
        self.budget = budget
        self.rivals: defaultdict[object, list[Term]] = defaultdict(list)

    def add(self, original: Term, term: Term) -> None:
        keys: list[object] = []
        if is_opaque(term):
            keys.append(self._application(term))
        if term.op in DIVISIONS:
            keys.append(self._signature(original))
        if term.op == "sum" or is_product(term):
            keys.append((term.width, self._signature(original)))
        for key in keys:
            if term not in self.rivals[key]:
                self.rivals[key].append(term)

    def representative(self, original: Term, term: Term) -> Term:
        """An earlier term that is proved equal to this one, or else the term itself."""
        if is_opaque(term):
            for old in self._candidates(self._application(term), term):
                pairs = zip(self._operands(term), self._operands(old), strict=True)
                if all(self._equal(*pair) for pair in pairs):
                    return old
        signature = self._signature(original)
        if len(set(signature)) > 1 or len(signature) == 1:
            rivals = self._candidates(signature, term)
            if term.op == "sum" or is_product(term):
                rivals += self._candidates((term.width, signature), term)
            for old in dict.fromkeys(rivals):
                if old.width <= term.width and self._equal(term, old := bv.zext(old, term.width)):
                    return old
        return term

    def _candidates(self, key: object, term: Term) -> list[Term]:
        found = self.rivals.get(key, [])
        return [] if term in found else found[:MAX_RIVALS]

    def _signature(self, term: Term) -> Signature:
        return tuple([sample[term] for sample in self.samples])

    def _operands(self, term: Term) -> list[Term]:
        commutes = term.op in ("mul", "smulo", "umulo")
        return sorted(term.args, key=self._signature) if commutes else list(term.args)

    def _application(self, term: Term) -> object:
        operands = [(arg.width, self._signature(arg)) for arg in self._operands(term)]
        return term.op, term.width, term.data, *operands

    def _equal(self, new: Term, old: Term) -> bool:
        same = bv.eq(new, old)
        if same.op == "const":
            return same is bv.TRUE
        budget = self.budget.at_most(LEMMA_SECONDS)
        shared = {t for t in set(subterms([new])).intersection(subterms([old])) if t.op != "const"}
        hard = [t for t in subterms([same], shared) if t not in shared and is_product(t)]
        if self.context.implies(same, budget):
            return True
        if any(term.op in DIVISIONS for term in hard):
            return impossible(~same, shared, budget, in_integers=True)
        return bool(hard) and impossible(self.context.about(same) & ~same, shared, budget)
