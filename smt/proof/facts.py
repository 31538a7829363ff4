"""Rewrite a claim with what its premise says. The two then agree wherever the premise holds."""

from __future__ import annotations

from functools import cached_property

from smt import terms as bv
from smt.terms import Term
from smt.terms.core import make, subterms
from smt.terms.meaning import OVERFLOWS

Exact = tuple[str, Term, Term]
"""An operation and its operands, where the result did not wrap."""


def widest_product(claim: Term) -> int:
    return max((term.width for term in subterms([claim]) if term.op == "mul"), default=0)


class Facts:
    def __init__(self, premise: Term, widest_product: int) -> None:
        """A product is widened only where it may meet a wider one. Narrow ones are easier."""
        self._widest_product = widest_product
        self._rewritten: dict[Term, Term] = {}
        self._exact: dict[tuple[Term, bool], Exact] = {}
        self._non_negative: set[Term] = set()
        self._facts = bv.conjuncts(premise)
        self._given = set(self._facts)
        for fact in self._facts:
            self._learn(fact)

    @cached_property
    def premise(self) -> Term:
        """The premise in the words of the rewritten claims. It may be weaker than the original."""
        restated = [self._restated(fact) for fact in self._facts]
        for fact in restated:
            for part in bv.conjuncts(fact):
                self._learn(part)
        return bv.all_of(restated)

    def settle(self, claim: Term) -> Term:
        """The claim under the facts, both as they were given and as they read once rewritten."""
        claim = self.rewrite(claim)
        known = set(bv.conjuncts(self.premise)) if claim is not bv.TRUE else ()
        return bv.all_of([part for part in bv.conjuncts(claim) if part not in known])

    def _restated(self, fact: Term) -> Term:
        if fact.op == "not":
            return ~self._restated(fact.args[0])
        # A fact that replaces a term by a constant would otherwise vanish, by its own use.
        rewrite = self._rewrite if fact.op == "eq" else self.rewrite
        args = [rewrite(arg) if arg.args else arg for arg in fact.args]
        return make(fact.op, 1, tuple(args), fact.data) if args else fact

    def _learn(self, fact: Term) -> None:
        if fact.op == "not":
            self._learn_false(fact.args[0])
        else:
            self._learn_true(fact)

    def rewrite(self, term: Term) -> Term:
        result = self._rewritten.get(term)
        if result is None:
            # Facts can lead in a circle: `x + 1` does not wrap, and nor does that less one.
            self._rewritten[term] = term
            result = self._rewritten[term] = self._rewrite(term) if term.args else term
        return result

    def _learn_true(self, fact: Term) -> None:
        self._rewritten[fact] = bv.TRUE
        if fact.op == "eq":
            left, right = fact.args
            if right.op == "const":
                self._rewritten.setdefault(left, right)
        elif fact.op == "ult" and fact.args[1].op == "const":
            value, limit = fact.args
            width = (limit.data - 1).bit_length()
            if 0 < width < value.width:
                self._rewritten.setdefault(bv.zext(bv.trunc(value, width), value.width), value)

    def _learn_false(self, fact: Term) -> None:
        self._rewritten[fact] = bv.FALSE
        if fact.op in OVERFLOWS or fact.op == "ult":
            is_signed, operation = OVERFLOWS.get(fact.op, (False, "sub"))
            a, b = fact.args
            if operation != "mul" or b.op == "const" or a.width < self._widest_product:
                self._exact.setdefault((a.combine(operation, b), is_signed), (operation, a, b))
        elif fact.op == "extract" and fact is bv.sign_bit(fact.args[0]):
            self._non_negative.add(fact.args[0])

    def _rewrite(self, term: Term) -> Term:
        if self._is_disjoint(term):
            return self.rewrite(term.args[0]) + self.rewrite(term.args[1])
        if extension := bv.extension_of(term):
            narrow, is_signed = extension
            is_signed &= narrow not in self._non_negative
            if exact := self._exact_form(narrow, is_signed):
                operation, a, b = exact[0]
                wide = (self.rewrite(bv.extend(each, term.width, exact[1])) for each in (a, b))
                return next(wide).combine(operation, next(wide))
            if self._is_disjoint(narrow):
                a, b = (
                    self.rewrite(bv.extend(each, term.width, is_signed)) for each in narrow.args
                )
                return a + b
            if is_signed != extension[1]:
                return self.rewrite(bv.zext(narrow, term.width))
        args = tuple([self.rewrite(arg) for arg in term.args])
        if args == term.args:
            return term
        rebuilt = make(term.op, term.width, args, term.data)
        return self._rewritten.get(rebuilt, rebuilt)

    def _is_disjoint(self, term: Term) -> bool:
        if term.op != "or" or len(term.args) != 2:
            return False
        apart = bv.conjuncts(bv.eq(term.args[0] & term.args[1], 0))
        return bool(apart) and self._given.issuperset(apart)

    def _exact_form(self, narrow: Term, is_signed: bool) -> tuple[Exact, bool] | None:
        """Both extensions of a non-negative value are the same, so either kind of fact serves."""
        either = narrow in self._non_negative or bv.sign_bit(narrow) is bv.FALSE
        for kind in (True, False) if either else (is_signed,):
            if exact := self._exact.get((narrow, kind)):
                return exact, kind
        return None
