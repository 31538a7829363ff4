"""Look for inputs that break a goal. None means that there are none."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from smt import terms as bv
from smt.proof.context import Context, Leaves
from smt.proof.facts import Facts
from smt.proof.problem import Counterexample, Goal, Obligation
from smt.proof.sweep import sweep
from smt.terms import Assignment, Term
from smt.terms.solver import Budget, UndecidedError, impossible, solve
from smt.world import World

GLANCE_SECONDS = 0.01
QUICK_SECONDS = 0.05
SAMPLES = 8
MAX_SAMPLES = 64


class Search:
    """One world's searches. What has been proved once is remembered."""

    def __init__(self, world: World, *, plain: bool = False) -> None:
        self.world = world
        self.plain = plain
        self.budget = Budget.of(0)
        self.leaves = Leaves()
        self._proved: set[Goal] = set()
        self._facts: dict[Term, Facts] = {}
        self._reduced: dict[Goal, Term] = {}
        self._samples: list[Assignment] = []
        self._satisfying: dict[Term, list[Assignment] | None] = {}
        self._rng = Random(0)

    def allow(self, seconds: float) -> Budget:
        """Start a new budget."""
        self.budget = Budget.of(seconds, self.plain)
        return self.budget

    def first_broken(self, obligations: Sequence[Obligation]) -> Counterexample | None:
        """Every obligation gets a short try before any gets a long one."""
        hard = []
        for obligation in obligations:
            try:
                model = self._break(obligation, self.budget.at_most(QUICK_SECONDS), quick=True)
            except UndecidedError:
                hard.append(obligation)
            else:
                if model:
                    return Counterexample(model, obligation)
        for obligation in hard:
            if model := self._break(obligation, self.budget, quick=False):
                return Counterexample(model, obligation)
        return None

    def holds(self, goal: Goal, seconds: float) -> bool:
        """Whether the goal is proved within a small part of the budget."""
        whole = self.budget
        whole.check()
        self.budget = whole.at_most(seconds)
        try:
            return self._break_goal(goal, self.budget, quick=True) is None
        except UndecidedError:
            return False
        finally:
            self.budget = whole

    def example(self, formula: Term, budget: Budget | None = None) -> Assignment | None:
        """A real world in which the formula holds. Samples are tried before the solver."""
        if formula is bv.FALSE:
            return None
        return self._sampled(formula) or self.solve(formula, budget or self.budget)

    def solve(
        self, formula: Term, budget: Budget, universal: Collection[Term] = ()
    ) -> Assignment | None:
        """The solver's model, once evaluation has confirmed it and the world's axioms hold in it."""
        if formula is bv.FALSE:
            return None
        query = bv.all_of([formula, *self.world.axioms(formula)])
        while model := solve(query, budget, universal):
            if universal:
                return model
            if not model[query]:
                raise AssertionError("the solver's model does not satisfy its query")
            broken = self.world.broken_axioms(query, model)
            if not broken:
                return model
            query = bv.all_of([query, *broken])
        return None

    def samples(self, count: int) -> Iterator[Assignment]:
        for index in range(count):
            if index == len(self._samples):
                self._samples.append(self.world.sample(self._rng))
            yield self._samples[index]

    def _sampled(self, formula: Term) -> Assignment | None:
        for model in self.samples(0 if self.plain else SAMPLES):
            if model[formula] and not self.world.broken_axioms(formula, model):
                return model
        return None

    def _break(self, obligation: Obligation, budget: Budget, *, quick: bool) -> Assignment | None:
        goal = (obligation.premise, obligation.claim)
        if self._open_claim(goal) is None:
            return None
        easier = None if self.plain or not obligation.sufficient else obligation.sufficient()
        if easier is not None:
            with suppress(UndecidedError):
                share = budget if quick else budget.at_most(budget.left / 2)
                if not any(self._break_goal(each, share, quick) for each in easier):
                    self._proved.add(goal)
                    return None
        return self._break_goal(goal, budget, quick)

    def _open_claim(self, goal: Goal) -> Term | None:
        """The claim as the premise simplifies it, or None if that already settles the goal."""
        premise, claim = goal
        if claim is bv.TRUE or premise is bv.FALSE or goal in self._proved:
            return None
        if not self.plain:
            if premise not in self._facts:
                self._facts[premise] = Facts(premise)
            claim = self._facts[premise].settle(claim)
        return None if claim is bv.TRUE else claim

    def _break_goal(self, goal: Goal, budget: Budget, quick: bool) -> Assignment | None:
        claim = self._open_claim(goal)
        if claim is None:
            return None
        violation = goal[0] & ~goal[1]
        if self.plain:
            return self.solve(violation, budget)
        context = Context(self._facts[goal[0]].premise, self.leaves)
        if goal not in self._reduced:
            if context.implies(claim, budget.at_most(GLANCE_SECONDS)):
                claim = bv.TRUE
            elif model := self._sampled(violation):
                return model
            self._reduced[goal] = self._reduce(context, claim, goal[0])
        claim = (
            self._reduced[goal] if quick else self._beyond_arithmetic(context, self._reduced[goal])
        )
        rest = context.premise & ~claim
        budget = self.budget.at_most(QUICK_SECONDS) if quick else budget
        model = self.solve(rest, budget)
        if model and (not model[violation] or self.world.broken_axioms(violation, model)):
            model = self.solve(violation & rest, budget)
        if model is None:
            self._proved.add(goal)
        return model

    def _reduce(self, context: Context, claim: Term, premise: Term) -> Term:
        """What is left of the claim after merging cut points."""
        samples = None if claim is bv.TRUE else self._samples_of(premise)
        if samples is None:
            return bv.TRUE
        swept = sweep(context, claim, samples, self.budget.at_most(self.budget.left / 2))
        closed = swept is not claim and context.implies(swept, self.budget.at_most(QUICK_SECONDS))
        return bv.TRUE if closed else swept

    def _beyond_arithmetic(self, context: Context, claim: Term) -> Term:
        """The parts of the claim that integer arithmetic does not prove. It excels at bounds checks."""
        budget = self.budget.at_most(self.budget.left / 3)

        def follows(part: Term) -> bool:
            rest = context.touching(part) & ~part
            rest = bv.all_of([rest, *self.world.axioms(rest)])
            return impossible(rest, (), budget, in_integers=True)

        return bv.all_of([part for part in bv.conjuncts(claim) if not follows(part)])

    def _samples_of(self, premise: Term) -> list[Assignment] | None:
        """Some inputs that satisfy the premise, or None if it is shown that none do."""
        if premise not in self._satisfying:
            found = list(islice((m for m in self.samples(MAX_SAMPLES) if m[premise]), SAMPLES))
            self._satisfying[premise] = found
            with suppress(UndecidedError):
                if not found:
                    model = self.solve(premise, self.budget.at_most(QUICK_SECONDS))
                    self._satisfying[premise] = model and [model]
        return self._satisfying[premise]
