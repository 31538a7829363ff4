"""Find a world in which a formula holds: among samples, or with a solver."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from itertools import compress
from random import Random

from smt import terms as bv
from smt.proof.context import GLANCE_SECONDS
from smt.terms import Assignment, Term
from smt.terms.core import subterms
from smt.terms.evaluate import Columns
from smt.terms.solver import Budget, UndecidedError, impossible, solve
from smt.world import World

SAMPLES = 24
GUESSES = 64


class Examples:
    def __init__(self, world: World, *, plain: bool = False) -> None:
        self.world = world
        self.plain = plain
        self.budget = Budget.of(0)
        self._rng = Random(0)

    def allow(self, seconds: float) -> Budget:
        """Start a new budget."""
        self.budget = Budget.of(seconds, self.plain)
        return self.budget

    def seems_possible(self, formula: Term) -> bool:
        """Whether the first sample meets it. Checking that against the axioms costs far more."""
        return bool(self._first[formula])

    def example(self, formula: Term) -> Assignment | None:
        if formula is bv.FALSE:
            return None
        if not self.plain and self._is_real(formula, self._first):
            return self._first
        return self.sampled(formula) or self.solve(formula, self.budget)

    @cached_property
    def samples(self) -> Columns:
        return Columns([self._first, *[self.world.sample(self._rng) for _ in range(SAMPLES - 1)]])

    @cached_property
    def _first(self) -> Assignment:
        """Often the only one that is needed."""
        return self.world.sample(self._rng)

    def sampled(self, formula: Term) -> Assignment | None:
        return None if self.plain else self._first_real(formula, self.samples)

    def guessed(self, formula: Term) -> Assignment | None:
        """A sample made of the formula's own constants, for what holds on few inputs."""
        numbers = [term.data for term in subterms([formula]) if term.op == "const"]
        models = [self.world.sample(self._rng, numbers) for _ in range(GUESSES)]
        return self._first_real(formula, Columns(models))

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

    def _first_real(self, formula: Term, samples: Columns) -> Assignment | None:
        models = compress(samples.models, samples[formula])
        return next((model for model in models if self._is_real(formula, model)), None)

    def _is_real(self, formula: Term, model: Assignment) -> bool:
        return bool(model[formula]) and not self.world.broken_axioms(formula, model)
