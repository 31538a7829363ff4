"""Good guesses at the source's choices. A bad guess costs time, never a wrong verdict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from smt import terms as bv
from smt.choices import Choice
from smt.proof.problem import Problem
from smt.terms import Assignment, Term
from smt.terms.core import substitute, subterms
from smt.terms.linear import weighted

MAX_SOLVED = 2
MAX_EQUATIONS = 8

Strategy = dict[Term, Term]
"""Each choice as a term over the inputs and the target's choices."""


def imitation(made: Sequence[Choice], live: Sequence[Choice], rivals: Sequence[Choice]) -> Strategy:
    """Do what the target does at the same place, or else with what it froze on the way there."""
    by_place = {(rival.place, rival.variable.width): rival.variable for rival in rivals}
    places = {choice.place for choice in live}
    frozen = dict(part for rival in reversed(rivals) for part in _frozen_parts(rival))
    unmatched = defaultdict(list)
    for rival in reversed(rivals):
        if rival.place not in places:
            unmatched[rival.variable.width].append(rival.variable)
    strategy = _natural(made)
    for choice in live:
        variable, spare = choice.variable, unmatched[choice.variable.width]
        guess = by_place.get((choice.place, variable.width))
        if guess is None and choice.natural:
            guess = substitute(choice.natural, strategy | frozen)
            guess = spare.pop() if spare and guess is strategy[variable] else guess
        strategy[variable] = guess or (spare.pop() if spare else strategy[variable])
    return strategy


def _frozen_parts(choice: Choice) -> Iterator[tuple[Term, Term]]:
    """What was frozen and what came of it, whole and in the parts that a slice may leave."""
    if choice.natural and choice.natural.op != "const":
        result, low = bv.ite(choice.when, choice.variable, choice.natural), 0
        yield choice.natural, result
        for part in reversed(choice.natural.args) if choice.natural.op == "concat" else ():
            if part.op != "const":
                yield part, bv.extract(result, low, part.width)
            low += part.width


def alternatives(problem: Problem, live: Sequence[Choice], first: Strategy) -> Iterator[Strategy]:
    """Ignore poison as a machine does, or choose all ones, or solve the claims for the choices."""
    natural = _natural(problem.choices)
    if natural != first:
        yield natural
    yield {choice.variable: bv.like(choice.variable, -1) for choice in live}
    claims = subterms(obligation.claim for obligation in problem.obligations)
    equations = [term.args[0] - term.args[1] for term in reversed(claims) if term.op == "eq"]
    variables = [choice.variable for choice in live]
    orders = dict.fromkeys([tuple(variables), tuple(reversed(variables))])
    for start, order in product(range(min(len(equations), MAX_SOLVED)), orders):
        strategy, open_ = dict(first), list(order)
        for equation in (equations[start:] + equations[:start])[:MAX_EQUATIONS]:
            for choice in open_:
                if solution := _solved(equation, choice):
                    strategy[choice] = substitute(solution, dict(strategy))
                    open_.remove(choice)
                    break
        if strategy != first:
            yield strategy


def generalised(value: int, choice: Term, model: Assignment, candidates: list[Term]) -> Term:
    """A term that has this value here, and with luck serves on other inputs too."""
    for candidate in candidates:
        fitted = bv.zext(candidate, choice.width)
        if candidate.width >= choice.width and model[fitted] == value:
            return fitted
    return bv.like(choice, value)


def _natural(made: Sequence[Choice]) -> Strategy:
    strategy: Strategy = {}
    for choice in made:
        guess = choice.natural or bv.like(choice.variable, 0)
        strategy[choice.variable] = substitute(guess, dict(strategy))
    return strategy


def _solved(difference: Term, choice: Term) -> Term | None:
    """Undo the operations above the choice, one by one, to find what makes the difference zero."""
    above = {choice}
    for term in subterms([difference]):
        if not above.isdisjoint(term.args):
            above.add(term)
    term, wanted = difference, bv.like(difference, 0)
    while term is not choice:
        inner = next((arg for arg in reversed(term.args) if arg in above), None)
        if inner is None or (undone := _undone(term, inner, wanted)) is None:
            return None
        term, wanted = inner, undone
    return wanted


def _undone(term: Term, inner: Term, wanted: Term) -> Term | None:
    match term.op:
        case "sum" if (factor := dict(weighted(term))[inner]) % 2:
            return (wanted - term + inner * factor) * pow(factor, -1, 1 << term.width)
        case "xor":
            return wanted ^ term ^ inner
        case "seal":
            return wanted
        case "not":
            return ~wanted
        case "extract":
            return bv.shl(bv.zext(wanted, inner.width), term.data)
        case "concat":
            low = sum(arg.width for arg in term.args[term.args.index(inner) + 1 :])
            return bv.extract(wanted, low, inner.width)
        case "sext" | "and" | "or" | "ite" if inner.width > 1 or term.op != "ite":
            return bv.trunc(wanted, inner.width)
    return None
