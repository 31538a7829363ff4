"""Swarm testing with feedback: each batch has its own features, and rare rewrites are revisited.

With few features on, those few meet often, and it is where features meet that passes go wrong.
A rewrite that fired once was probably right that time, so its case is worth varying.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from heapq import nsmallest
from random import Random

from fuzzer.strategies.features import TRAITS
from fuzzer.strategies.recipe import FOCUSES, Case, Recipe
from fuzzer.strategies.shapes import SHAPES

_SHAPE_DENSITIES = (0.25, 0.45, 0.7)
_STEPS = {"ext": (4, 5, 5, 6), "gep": (3, 4, 5, 6), "subreg": (3, 4, 5, 7), "arith": (3, 5, 6, 8)}
_MOST_MACHINE_STEPS = 6
_MOST_STEPS_WITH_UNDEF = 2
"""Below the IR the prover must search for the value of an `undef`, through all that follows it."""
_REDRAWN = 0.15
"""The share of features that are drawn again when a set of them is reused."""
_PARENTS = 4
_GENERATIONS = 3
_RAREST = 24
"""How many of the rarest patterns compete for the next batch."""
_VISIT_IN_SIGHTINGS = 3
"""A visit ages a pattern even if no mutant shows it again."""
_LEAST_INTEREST = 0.05
_LIGHT = 12
"""Cases up to this burden count as equally cheap."""
_HEAVIEST_MACHINE_PARENT = 22
"""Heavy cases show the most new machine code, so with no limit a run would drift to them."""


class Swarm:
    """The same calls in the same order give the same batches."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self._base = recipe
        self._random = Random(seed)
        self._sightings: Counter[int] = Counter()
        self._examples: dict[int, Case] = {}
        self._burdens: dict[int, float] = {}
        """Of each pattern's example."""
        self._wanted: deque[Case] = deque(maxlen=_RAREST)
        self._waits = {focus: self._random.random() for focus in recipe.focuses}
        self._cases = Counter(recipe.focuses)
        self._changed = Counter(recipe.focuses)
        """By focus, how many new cases there were, and how many of them a pass changed."""

    def next_batch(self) -> tuple[Recipe, int]:
        """The recipe and the seed of the next batch."""
        # Below the IR something new shows in nearly every batch, so chasing it pays less.
        weights = (6, 1, 3) if self._base.machine else (3, 2, 5)
        (way,) = self._random.choices((self._explore, self._revisit, self._breed), weights)
        recipe = way() if self._examples or self._wanted else self._explore()
        return recipe, self._random.getrandbits(48)

    def learn(
        self,
        recipe: Recipe,
        seed: int,
        patterns: Sequence[Collection[int]],
        burdens: Sequence[float],
        wanted: Collection[int] = (),
    ) -> None:
        """Learn each case's patterns and burden, and the indices of cases to have more of."""
        if not recipe.parents:
            self._cases[recipe.focuses[0]] += len(patterns)
            self._changed[recipe.focuses[0]] += sum(map(bool, patterns))
        for index, (shown, burden) in enumerate(zip(patterns, burdens, strict=True)):
            self._sightings.update(shown)
            case = Case.of(recipe, seed, index)
            if case.generation > _GENERATIONS:
                continue
            self._wanted.extend([case] * (index in wanted))
            if not self._base.machine or burden <= _HEAVIEST_MACHINE_PARENT:
                self._offer(case, shown, max(burden, _LIGHT))

    def _offer(self, case: Case, patterns: Collection[int], burden: float) -> None:
        """A pattern's example is the latest of its lightest cases."""
        for pattern in patterns:
            if burden <= self._burdens.get(pattern, burden):
                self._examples[pattern], self._burdens[pattern] = case, burden

    def _price(self, pattern: int) -> float:
        return self._sightings[pattern] * self._burdens[pattern]

    def _promising(self) -> Case:
        if self._wanted and (not self._examples or self._random.random() < 0.7):
            return self._random.choice(self._wanted)
        rarest = nsmallest(_RAREST, self._examples, key=lambda each: (self._price(each), each))
        (pattern,) = self._random.choices(rarest, [1 / self._price(each) for each in rarest])
        self._sightings[pattern] += _VISIT_IN_SIGHTINGS
        return self._examples[pattern]

    def _explore(self) -> Recipe:
        """Random features. The focuses take turns, and one that the compiler ignores has fewer."""
        focus = min(self._waits, key=self._waits.__getitem__)
        self._waits[focus] += 1 / (_LEAST_INTEREST + self._changed[focus] / self._cases[focus])
        return self._fresh(focus)

    def _revisit(self) -> Recipe:
        """New cases from nearly the same features as a promising one."""
        kept = self._promising().founder.recipe
        other = self._fresh(kept.focuses[0])
        redrawn = {name for name in (*TRAITS, *SHAPES) if self._random.random() < _REDRAWN}
        redrawn.discard("undef")  # The number of steps goes with it.
        return replace(kept, without=kept.without - redrawn | other.without & redrawn)

    def _breed(self) -> Recipe:
        """Mutants of promising cases. Those of a corpus must all stem from one module."""
        parents = [self._promising() for _ in range(1 if self._base.corpus else _PARENTS)]
        steps = max(parent.recipe.steps for parent in parents)
        return replace(self._base, corpus=(), steps=steps, parents=tuple(parents))

    def _fresh(self, focus: str) -> Recipe:
        random, column = self._random, FOCUSES.index(focus)
        density = random.choice(_SHAPE_DENSITIES)
        chances = {name: row[column] for name, row in TRAITS.items()}
        # The shapes that define a focus are on more often.
        chances |= {name: density + shape.weights[column] / 30 for name, shape in SHAPES.items()}
        off = {name for name, chance in chances.items() if random.random() >= chance}
        corpus, steps = self._base.corpus, random.choice(_STEPS[focus])
        if self._base.machine:
            steps = min(steps, _MOST_MACHINE_STEPS if "undef" in off else _MOST_STEPS_WITH_UNDEF)
        return replace(
            self._base,
            focuses=(focus,),
            without=self._base.without | off,
            steps=steps,
            corpus=(random.choice(corpus),) if corpus else (),
        )
