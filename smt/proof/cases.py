"""Case splits. With a condition fixed, choices vanish, and what held only under it is a fact."""

from __future__ import annotations

from smt import terms as bv
from smt.proof.context import shared_by
from smt.proof.problem import Goal
from smt.terms import Term
from smt.terms.core import substitute, subterms


def split(goal: Goal) -> list[Goal]:
    """Two goals that together mean the same as this one, or none if no condition stands out."""
    for part in bv.conjuncts(goal[1]):
        if condition := _guard_of(part) or _outermost_choice(part):
            return [_assuming(goal, condition), _assuming(goal, ~condition)]
    return []


def _guard_of(claim: Term) -> Term | None:
    """If the claim is an implication, what it assumes."""
    failure = bv.conjuncts(~claim)
    guard = [each for each in failure if (~each).op != "and"]
    return bv.all_of(guard) if 0 < len(guard) < len(failure) else None


def _outermost_choice(claim: Term) -> Term | None:
    """A condition that picks between values, where the claim's two sides differ."""
    shared = shared_by(*claim.args) if claim.op == "eq" else set()
    for term in reversed(subterms([claim], shared)):
        if term.op in ("ite", "sext") and term.args[0].width == 1 and term not in shared:
            return term.args[0]
    return None


def _assuming(goal: Goal, condition: Term) -> Goal:
    known: dict[Term, Term] = {}
    for part in (condition, *bv.conjuncts(condition)):
        known |= {part: bv.TRUE, ~part: bv.FALSE}
    return substitute(goal[0], known) & condition, substitute(goal[1], known)
