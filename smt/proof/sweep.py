"""Cut points: find inner values that agree on samples, prove them equal, and merge them.

Working upwards from the inputs, each lemma is about one small change. A product whose operands
were merged becomes the same term on both sides, and is never looked into.
"""

from __future__ import annotations

from smt import terms as bv
from smt.proof.context import DIVISIONS, Context, is_opaque, is_product
from smt.terms import Assignment, Term
from smt.terms.core import make, subterms
from smt.terms.solver import Budget, impossible

LEMMA_SECONDS = 0.1
MAX_RIVALS = 2


def sweep(context: Context, claim: Term, samples: list[Assignment], budget: Budget) -> Term:
    """A claim that means the same wherever the premise holds. The samples must satisfy it."""
    if not samples:
        return claim
    given = subterms([context.premise])
    merged = {term: term for term in given}
    classes: dict[tuple[int, ...], list[Term]] = {}

    def rivals(term: Term) -> list[Term]:
        values = [sample[term] for sample in samples]
        constant = [bv.like(term, values[0])] if len(set(values)) == 1 else []
        return classes.setdefault((term.width, *values), constant)

    for term in given:
        rivals(term).append(term)
    for term in subterms([claim], merged):
        if term not in merged:
            args = tuple([merged[arg] for arg in term.args])
            new = term if args == term.args else make(term.op, term.width, args, term.data)
            found = rivals(term)
            if new not in found and new.op != "const":
                lemma = budget.at_most(LEMMA_SECONDS)
                equal = (old for old in found[:MAX_RIVALS] if _equal(context, new, old, lemma))
                new = next(equal, new) if new.args and budget.left > 0 else new
                found += [] if new in found else [new]
            merged[term] = new
    return merged[claim]


def _equal(context: Context, new: Term, old: Term, budget: Budget) -> bool:
    same = bv.eq(new, old)
    if same.op == "const":
        return same is bv.TRUE
    shared = set(subterms([new])).intersection(subterms([old]))
    own = [term for term in subterms([new, old], shared) if term not in shared]
    if not any(map(is_opaque, own)):
        return context.implies(same, budget)
    shared = {term for term in shared if term.op != "const"}
    if any(term.op in DIVISIONS or (term.op == "sum" and is_product(term)) for term in own):
        if impossible(~same, shared, budget, in_integers=True):
            return True
    return context.implies(same, budget) or impossible(context.about(same) & ~same, shared, budget)
