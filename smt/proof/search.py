"""Look for inputs that break a goal. None means that there are none.

The steps, in the order of their cost: the premise's facts, a small query with the hard parts
hidden, samples, cut points, case splits, a short exact query. What is still open gets more samples,
integer arithmetic, and the rest of the budget.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from smt import terms as bv
from smt.proof.cases import split
from smt.proof.context import GLANCE_SECONDS, Context, Leaves
from smt.proof.examples import Examples
from smt.proof.facts import Facts, widest_product
from smt.proof.problem import Counterexample, Goal, Obligation
from smt.proof.sweep import sweep
from smt.terms import Assignment, Term
from smt.terms.core import subterms
from smt.terms.evaluate import Columns
from smt.terms.integers import is_integer_friendly
from smt.terms.solver import Budget, UndecidedError, impossible
from smt.world import World

QUICK_SECONDS = 0.05
SMALL_CLAIM = 16
"""Terms. A solver proves such a claim sooner than it can be sampled."""
MAX_SPLITS = 8
MAX_DOUBTED = 2
"""Facts that get a query of their own because no sample satisfies them."""


class Search(Examples):
    """One world's searches. What has been proved once is remembered."""

    def __init__(self, world: World, *, plain: bool = False) -> None:
        super().__init__(world, plain=plain)
        self.leaves = Leaves()
        self._facts = cache(Facts)
        self._widest_product = cache(widest_product)
        self._open: dict[Goal, Term] = {}
        """What is left to prove of each goal's claim."""
        self._failing = False

    def first_broken(self, obligations: Sequence[Obligation]) -> Counterexample | None:
        """Every obligation gets a short try before any gets a long one."""
        hard = []
        for obligation in obligations:
            try:
                if model := self._break(obligation, self._short_try):
                    return Counterexample(model, obligation)
            except UndecidedError:
                hard.append(obligation)
        for obligation in hard:
            if model := self._break(obligation, self._long_try):
                return Counterexample(model, obligation)
        return None

    def holds(self, goal: Goal, seconds: float) -> bool:
        """Whether the goal is proved within a small part of the budget."""
        self.budget.check()
        return self._within(seconds, lambda: self._short_try(goal) is None)

    def _within(self, seconds: float, prove: Callable[[], bool]) -> bool:
        whole, self.budget = self.budget, self.budget.at_most(seconds)
        try:
            return prove()
        except UndecidedError:
            return False
        finally:
            self.budget = whole

    def _break(
        self, obligation: Obligation, attempt: Callable[[Goal], Assignment | None]
    ) -> Assignment | None:
        goal = (obligation.premise, obligation.claim)
        if self._claim(goal) is bv.TRUE:
            return None
        easier = None if self.plain or not obligation.sufficient else obligation.sufficient()
        if easier is not None and self._within(
            self.budget.left / 2, lambda: not any(map(attempt, easier))
        ):
            self._open[goal] = bv.TRUE
            return None
        model = attempt(goal)
        self._failing |= model is not None
        return model

    def _claim(self, goal: Goal) -> Term:
        premise, claim = goal
        if claim is bv.TRUE or premise is bv.FALSE:
            return bv.TRUE
        return self._open.get(goal) or (claim if self.plain else self._facts_of(goal).settle(claim))

    def _facts_of(self, goal: Goal) -> Facts:
        premise, claim = goal
        return self._facts(premise, self._widest_product(claim))

    def _context(self, goal: Goal) -> Context:
        return Context(goal[0] if self.plain else self._facts_of(goal).premise, self.leaves)

    def _short_try(self, goal: Goal) -> Assignment | None:
        claim = self._claim(goal)
        if claim is not bv.TRUE and goal not in self._open and not self.plain:
            context = self._context(goal)
            if len(subterms([claim])) <= SMALL_CLAIM and self._glance(context, claim):
                claim = bv.TRUE
            elif model := self.sampled(goal[0] & ~goal[1]):
                return model
            else:
                claim = self._reduced(context, claim)
        return self._exactly(goal, claim, self.budget.at_most(QUICK_SECONDS), self._failing)

    def _long_try(self, goal: Goal) -> Assignment | None:
        with suppress(UndecidedError):
            if goal not in self._open or self._open[goal] is bv.TRUE:
                return self._short_try(goal)
        claim = self._claim(goal)
        if not self.plain:
            if model := self.guessed(goal[0] & ~goal[1]):
                return model
            context = self._context(goal)
            claim = self._swept(context, claim, self.samples, self.budget.left / 6)
            claim = self._beyond_arithmetic(context, claim)
            with suppress(UndecidedError):
                return self._exactly(goal, claim, self.budget.at_most(2 * GLANCE_SECONDS), True)
        return self._exactly(goal, claim, self.budget, self._failing)

    def _glance(self, context: Context, claim: Term) -> bool:
        return context.implies(claim, self.budget.at_most(GLANCE_SECONDS))

    def _reduced(self, context: Context, claim: Term) -> Term:
        """What is left of a claim that no sample breaks."""
        if self._is_plainly_false(context):
            return bv.TRUE
        claim = self._swept(context, claim, self.samples)
        if claim is bv.TRUE or self._holds_by_cases((context.premise, claim)):
            return bv.TRUE
        if not any(self.samples[context.premise]):
            # The premise may be false. If it is not, its model is the one sample that counts.
            with suppress(UndecidedError):
                model = self.solve(context.premise, self.budget.at_most(QUICK_SECONDS))
                return self._swept(context, claim, Columns([model])) if model else bv.TRUE
        return claim

    def _is_plainly_false(self, context: Context) -> bool:
        """Whether a fact that no sample satisfies contradicts the others about its unknowns."""
        rare = [fact for fact in bv.conjuncts(context.premise) if not any(self.samples[fact])]
        by_leaves = {self.leaves[fact]: fact for fact in rare}
        narrowest = sorted(by_leaves, key=int.bit_count)[:MAX_DOUBTED]
        return any(self._glance(context, ~by_leaves[leaves]) for leaves in narrowest)

    def _swept(
        self, context: Context, claim: Term, samples: Columns, seconds: float = QUICK_SECONDS
    ) -> Term:
        """`seconds` are for one lemma."""
        self.budget.check()
        swept = sweep(context, claim, samples, self.budget.at_most(self.budget.left / 2), seconds)
        if swept is not claim:
            swept = self._claim((context.premise, swept))
        return bv.TRUE if self._glance(context, swept) else swept

    def _holds_by_cases(self, goal: Goal) -> bool:
        pending = [goal]
        for _ in range(MAX_SPLITS):
            if not (cases := split(pending.pop())):
                return False
            for case in cases:
                if (claim := self._claim(case)) is not bv.TRUE:
                    context = self._context(case)
                    if (claim := self._swept(context, claim, self.samples)) is not bv.TRUE:
                        pending.append((context.premise, claim))
            if not pending:
                return True
        return False

    def _beyond_arithmetic(self, context: Context, claim: Term) -> Term:
        """The parts of the claim that integer arithmetic, good at bounds checks, leaves open."""
        budget = self.budget.at_most(self.budget.left / 3)

        def follows(part: Term) -> bool:
            if budget.left <= 0 or not is_integer_friendly(part):
                return False
            rest = context.touching(part) & ~part
            rest = bv.all_of([rest, *self.world.axioms(rest)])
            return impossible(rest, (), budget, in_integers=True)

        parts = bv.conjuncts(claim)
        return bv.all_of([part for part in parts if not follows(part)])

    def _exactly(self, goal: Goal, claim: Term, budget: Budget, likely: bool) -> Assignment | None:
        """Ask the solver about what is left of the claim. A model must break the original goal."""
        self._open[goal] = claim
        if claim is bv.TRUE:
            return None
        violation, rest = goal[0] & ~goal[1], self._context(goal).premise & ~claim
        model = self.solve(rest, budget, likely=likely)
        if model and (not model[violation] or self.world.broken_axioms(violation, model)):
            model = self.solve(violation & rest, budget)
        if model is None:
            self._open[goal] = bv.TRUE
        return model
