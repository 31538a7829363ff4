"""Find a world in which a formula holds: among samples, or with a solver."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from random import Random

from smt import terms as bv
from smt.terms import Assignment, Term
from smt.terms.core import subterms
from smt.terms.solver import Budget, UndecidedError, impossible, solve
from smt.world import World

GLANCE_SECONDS = 0.01
QUICK_SECONDS = 0.05
SAMPLES = 8
MAX_SAMPLES = 64


class Examples:
    def __init__(self, world: World, *, plain: bool = False) -> None:
        self.world = world
        self.plain = plain
        self.budget = Budget.of(0)
        self._samples: list[Assignment] = []
        self._satisfying: dict[Term, list[Assignment] | None] = {}
        self._rng = Random(0)

    def allow(self, seconds: float) -> Budget:
        """Start a new budget."""
        self.budget = Budget.of(seconds, self.plain)
        return self.budget

    def example(self, formula: Term) -> Assignment | None:
        if formula is bv.FALSE:
            return None
        return self.sampled(formula) or self.solve(formula, self.budget)

    def sampled(self, formula: Term) -> Assignment | None:
        return self._first_real(formula, self._drawn(0 if self.plain else SAMPLES))

    def guessed(self, formula: Term) -> Assignment | None:
        """A sample made of the formula's own constants, for what holds on few inputs."""
        numbers = [term.data for term in subterms([formula]) if term.op == "const"]
        models = (self.world.sample(self._rng, numbers) for _ in range(MAX_SAMPLES))
        return self._first_real(formula, models)

    def satisfying(self, formula: Term) -> list[Assignment] | None:
        """A few inputs that satisfy the formula, or None if it is shown that none do."""
        if formula not in self._satisfying:
            found = list(islice((m for m in self._drawn(MAX_SAMPLES) if m[formula]), SAMPLES))
            self._satisfying[formula] = found
            with suppress(UndecidedError):
                if not found:
                    model = self.solve(formula, self.budget.at_most(QUICK_SECONDS))
                    self._satisfying[formula] = [model] if model else None
        return self._satisfying[formula]

    def solve(
        self,
        formula: Term,
        budget: Budget,
        universal: Collection[Term] = (),
        *,
        likely: bool = True,
    ) -> Assignment | None:
        """The solver's model, once evaluation has confirmed it and the axioms hold in it."""
        if formula is bv.FALSE:
            return None
        query = bv.all_of([formula, *self.world.axioms(formula)])
        model = solve(query, budget, universal, likely=likely)
        while model and not universal:
            if not model[query]:
                raise AssertionError("the solver's model does not satisfy its query")
            broken = self.world.broken_axioms(query, model)
            if not broken:
                break
            query = bv.all_of([query, *broken])
            model = self._placed(query, budget)
        return model

    def _placed(self, query: Term, budget: Budget) -> Assignment | None:
        """Solve a query that keeps objects apart. If there is no room, integers show it soonest."""
        if not self.plain:
            with suppress(UndecidedError):
                return solve(query, budget.at_most(GLANCE_SECONDS), likely=True)
            if impossible(query, (), budget.at_most(budget.left / 3), in_integers=True):
                return None
        return solve(query, budget, likely=True)

    def _drawn(self, count: int) -> Iterator[Assignment]:
        for index in range(count):
            if index == len(self._samples):
                self._samples.append(self.world.sample(self._rng))
            yield self._samples[index]

    def _first_real(self, formula: Term, models: Iterable[Assignment]) -> Assignment | None:
        real = (m for m in models if m[formula] and not self.world.broken_axioms(formula, m))
        return next(real, None)
