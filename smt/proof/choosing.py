"""Proofs in which the source has choices, so that a counterexample must defeat every one of them.

A strategy gives each choice as a term over the inputs and the target's choices. If no input
defeats all the strategies so far, the proof is done. If one does, a closed query asks for a
choice that survives it. Either there is none, or it becomes a further strategy.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from smt import terms as bv
from smt.proof.problem import Counterexample, Goal, Obligation, Problem
from smt.proof.search import Search
from smt.proof.strategies import Strategy, alternatives, generalised, imitation
from smt.terms import Assignment, Term
from smt.terms.core import make, substitute, subterms
from smt.terms.solver import UndecidedError, solve

ROUNDS_BEFORE_QUANTIFIERS = 14


def first_broken(search: Search, problem: Problem) -> Counterexample | None:
    """A confirmed counterexample, or None if the problem is proved."""
    open_ = [each for each in problem.obligations if each.claim is not bv.TRUE]
    terms = subterms(t for o in open_ for t in (o.premise, o.claim)) if problem.choices else []
    present = set(terms)
    choices = [choice for choice in problem.choices if choice.variable in present]
    if not choices:
        return search.first_broken(open_)
    rivals = [choice for choice in problem.target_choices if choice.variable in present]
    first = imitation(problem.choices, choices, rivals)
    cache = dict(first)
    found = search.first_broken([_following(each, cache) for each in open_])
    if found is None:
        return None
    probes = [probe for probe in problem.probes if probe in present]
    candidates = [*[rival.variable for rival in rivals], *problem.answers]
    candidates += [term for term in terms if term.op == "var" and term not in {*first, *probes}]
    game = _Game(search, problem.violation, [choice.variable for choice in choices], probes)
    model = game.play(found.model, [first, *alternatives(problem, choices, first)], candidates)
    if model is None:
        return None
    # Every choice fails. Show the one that the target's own choices suggest.
    shown = model.updated({variable.data: model[term] for variable, term in first.items()})
    broken = [each for each in open_ if shown[each.violation]]
    if len(broken) == 1:
        return Counterexample(shown, broken[0])
    unavoidable = (each for each in broken if game.survivor(model, each.violation) is None)
    return Counterexample(shown, next(unavoidable, broken[0]))


def pinned(formula: Term, model: Assignment, free: Iterable[Term]) -> Term:
    """The formula with every unknown but the free ones at its value in the model."""
    done = {term: term for term in free}
    for term in subterms([formula]):
        if term in done:
            continue
        args = tuple([done[arg] for arg in term.args])
        if term.op == "var":
            done[term] = bv.like(term, model[term])
        elif term.op == "apply":
            model[term]  # A sample draws its entry now.
            done[term] = _lookup(model.functions.get(term.data, {}), args, term.width)
        else:
            done[term] = make(term.op, term.width, args, term.data) if args else term
    return done[formula]


def _lookup(table: dict[tuple[int, ...], int], args: tuple[Term, ...], width: int) -> Term:
    result = bv.const(0, width)
    for key, value in table.items():
        hit = bv.all_of([bv.eq(arg, number) for arg, number in zip(args, key, strict=True)])
        result = bv.ite(hit, bv.const(value, width), result)
    return result


def _following(obligation: Obligation, strategy: Strategy) -> Obligation:
    def sufficient() -> Sequence[Goal] | None:
        goals = obligation.sufficient() if obligation.sufficient else None
        if goals is None:
            return None
        return [(substitute(a, strategy), substitute(b, strategy)) for a, b in goals]

    premise, claim = (
        substitute(obligation.premise, strategy),
        substitute(obligation.claim, strategy),
    )
    return replace(obligation, premise=premise, claim=claim, sufficient=sufficient)


class _Game:
    def __init__(
        self, search: Search, violation: Term, choices: list[Term], probes: list[Term]
    ) -> None:
        self.search = search
        self.violation = violation
        self.choices = choices
        self.probes = probes
        self.probe_sets: list[Strategy] = []
        self.defeats: list[Term] = []

    def play(
        self, start: Assignment, strategies: list[Strategy], candidates: list[Term]
    ) -> Assignment | None:
        self._adopt(strategies[0])
        if self.survivor(start, self.violation) is None:
            return start
        for strategy in strategies[1:]:
            self._adopt(strategy)
        while model := self._defeat():
            survivor = self.survivor(model, self.violation)
            if survivor is None:
                return model
            self._adopt({c: generalised(survivor[c], c, model, candidates) for c in self.choices})
        return None

    def _defeat(self) -> Assignment | None:
        """Inputs that defeat every strategy. When those keep failing, Z3 tries the quantifier."""
        search, defeats = self.search, bv.all_of(self.defeats)
        if len(self.defeats) == ROUNDS_BEFORE_QUANTIFIERS and not self.probes:
            with suppress(UndecidedError):
                share = search.budget.at_most(search.budget.left / 2)
                found = search.solve(self.violation & defeats, share, self.choices)
                if found is None or not search.world.broken_axioms(defeats, found):
                    return found
        return search.solve(defeats, search.budget)

    def _adopt(self, strategy: Strategy) -> None:
        """Each strategy may be caught out at another place, so it gets probes of its own."""
        number = len(self.defeats)
        probes = {p: bv.var(f"{p.data} {number}", p.width) if number else p for p in self.probes}
        self.probe_sets.append(probes)
        self.defeats.append(substitute(self.violation, strategy | probes))

    def survivor(self, model: Assignment, violation: Term) -> Assignment | None:
        """Choices of the source that avoid the violation on these inputs."""
        sets = self.probe_sets if self.probes else [{}]
        caught = bv.any_of([substitute(violation, dict(probes)) for probes in sets])
        return solve(~pinned(caught, model, self.choices), self.search.budget)
