"""From a problem to a counterexample that can be trusted and is simple, or to None for a proof."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.proof.choosing import first_broken, pinned
from smt.proof.problem import Counterexample, Problem
from smt.proof.search import Search
from smt.terms import Term
from smt.terms.solver import UndecidedError, solve
from smt.verdict import Limits

SIMPLIFYING_SECONDS = 0.3
WISH_SECONDS = 0.03


def decide(search: Search, problem: Problem, limits: Limits) -> Counterexample | None:
    """Raises UndecidedError past the budget, and UnsupportedError if all that fails is in doubt."""
    found = first_broken(search, problem)
    if found is None:
        return None
    doubts = [doubt for doubt in problem.doubts() if doubt.condition is not bv.FALSE]
    doubted = bv.any_of([doubt.condition for doubt in doubts])
    if doubted is not bv.FALSE:
        held = [doubt for doubt in doubts if found.model[doubt.condition]]
        problem = assuming(problem, ~doubted)
        if held or problem.choices:
            found = first_broken(search, problem)
        if found is None:
            raise UnsupportedError((held or doubts)[0].reason)
    if limits.simplify and not limits.plain:
        found = _simplified(search, problem, found)
    if problem.placements and _depends_on_placement(search, problem, found):
        raise UnsupportedError("a result that depends on where stack objects lie")
    return found


def assuming(problem: Problem, condition: Term) -> Problem:
    narrowed = [replace(each, premise=each.premise & condition) for each in problem.obligations]
    return replace(problem, obligations=narrowed)


def _simplified(search: Search, problem: Problem, found: Counterexample) -> Counterexample:
    """Grant each wish as far as the same kind of counterexample remains."""
    whole = search.budget
    budget = search.allow(SIMPLIFYING_SECONDS)
    if not problem.choices:
        problem = replace(problem, obligations=[found.obligation])
    granted = bv.TRUE
    for wish in problem.wishes():
        for condition in wish:
            if not found.model[condition] and budget.left > 0:
                search.budget = budget.at_most(WISH_SECONDS)
                found = _granting(search, assuming(problem, granted & condition), found)
            if found.model[condition]:
                granted &= condition
                break
    search.budget = whole
    return found


def _granting(search: Search, problem: Problem, found: Counterexample) -> Counterexample:
    with suppress(UndecidedError):
        if problem.choices:
            other = first_broken(search, problem)
            return other if other and other.obligation.kind == found.obligation.kind else found
        if model := search.solve(problem.violation, search.budget):
            return replace(found, model=model)
    return found


def _depends_on_placement(search: Search, problem: Problem, found: Counterexample) -> bool:
    """Whether the source could have put its stack objects where the difference goes away."""
    violation = problem.violation
    excused = bv.all_of([~violation, *search.world.axioms(violation)])
    while other := solve(pinned(excused, found.model, problem.placements), search.budget):
        moved = found.model.updated({slot.data: other[slot] for slot in problem.placements})
        broken = search.world.broken_axioms(violation, moved)
        if not broken:
            return True
        excused = bv.all_of([excused, *broken])
    return False
