"""Proofs in which the source has choices, so that a counterexample must defeat every one of them.

A strategy gives each choice as a term over the inputs and the target's choices. If no input
defeats all the strategies so far, the proof is done. If one does, a closed query asks for a
choice that survives it. Either there is none, or it becomes a further strategy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from smt import terms as bv
from smt.choices import Choice
from smt.proof.problem import Counterexample, Goal, Obligation, Problem
from smt.proof.search import Search
from smt.terms import Assignment, Term
from smt.terms.core import make, substitute, subterms
from smt.terms.solver import solve

ROUNDS_BEFORE_QUANTIFIERS = 12

Strategy = dict[Term, Term]


def first_broken(search: Search, problem: Problem) -> Counterexample | None:
    """A confirmed counterexample, or None if the problem is proved."""
    open_ = [each for each in problem.obligations if each.claim is not bv.TRUE]
    terms = subterms(t for o in open_ for t in (o.premise, o.claim)) if problem.choices else []
    present = set(terms)
    choices = [choice for choice in problem.choices if choice.variable in present]
    if not choices:
        return search.first_broken(open_)
    rivals = [choice for choice in problem.target_choices if choice.variable in present]
    first, *others = _first_strategies(problem, choices, rivals)
    cache = dict(first)
    found = search.first_broken([_following(each, cache) for each in open_])
    if found is None:
        return None
    probes = [probe for probe in problem.probes if probe in present]
    candidates = [*[rival.variable for rival in rivals], *problem.answers]
    candidates += [term for term in terms if term.op == "var" and term not in {*first, *probes}]
    game = _Game(search, problem.violation, [choice.variable for choice in choices], probes)
    model = game.play(found.model, [first, *others], candidates)
    if model is None:
        return None
    # Every choice fails. Show the one that the target's own choices suggest.
    shown = model.updated({variable.data: model[term] for variable, term in first.items()})
    return Counterexample(shown, next(each for each in open_ if shown[each.violation]))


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


def _first_strategies(
    problem: Problem, choices: Sequence[Choice], rivals: Sequence[Choice]
) -> Iterator[Strategy]:
    """Do what the target does at the same place. Or do what a machine that ignores poison does."""
    by_place = {(rival.place, rival.variable.width): rival.variable for rival in rivals}
    places = {choice.place for choice in choices}
    unmatched = defaultdict(list)
    for rival in reversed(rivals):
        if rival.place not in places:
            unmatched[rival.variable.width].append(rival.variable)
    natural: Strategy = {}
    for choice in problem.choices:
        zero = bv.like(choice.variable, 0)
        natural[choice.variable] = (
            substitute(choice.natural, dict(natural)) if choice.natural else zero
        )
    matched = dict(natural)
    for choice in choices:
        variable, spare = choice.variable, unmatched[choice.variable.width]
        twin = by_place.get((choice.place, variable.width)) or (spare.pop() if spare else None)
        matched[variable] = twin or substitute(choice.natural or natural[variable], dict(matched))
    yield matched
    if matched != natural:
        yield natural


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
        model: Assignment | None = start
        for strategy in strategies:
            self._adopt(strategy)
        while model:
            survivor = self._survivor(model)
            if survivor is None:
                return model
            self._adopt({c: _generalised(survivor[c], c, model, candidates) for c in self.choices})
            model = self.search.solve(bv.all_of(self.defeats), self.search.budget)
            if model and len(self.defeats) == ROUNDS_BEFORE_QUANTIFIERS and not self.probes:
                query = bv.all_of([self.violation, *self.defeats])
                found = self.search.solve(query, self.search.budget, self.choices)
                real = found and not self.search.world.broken_axioms(bv.all_of(self.defeats), found)
                model = found if found is None or real else model
        return None

    def _adopt(self, strategy: Strategy) -> None:
        """Each strategy may be caught out at another place, so it gets probes of its own."""
        number = len(self.defeats)
        probes = {p: bv.var(f"{p.data} {number}", p.width) if number else p for p in self.probes}
        self.probe_sets.append(probes)
        self.defeats.append(substitute(self.violation, strategy | probes))

    def _survivor(self, model: Assignment) -> Assignment | None:
        """Choices under which the source does what the target did on these inputs."""
        sets = self.probe_sets if self.probes else [{}]
        caught = bv.any_of([substitute(self.violation, dict(probes)) for probes in sets])
        return solve(~pinned(caught, model, self.choices), self.search.budget)


def _generalised(value: int, choice: Term, model: Assignment, candidates: list[Term]) -> Term:
    """A term that has this value here, and with luck serves on other inputs too."""
    for candidate in candidates:
        fitted = bv.zext(candidate, choice.width)
        if candidate.width >= choice.width and model[fitted] == value:
            return fitted
    return bv.like(choice, value)
