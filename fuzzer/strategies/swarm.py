"""Swarm testing with feedback: each batch has its own features, and good sets are tried again.

With few features on, those few meet often, and it is where features meet that passes go wrong.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random

from fuzzer.strategies.features import SHAPES, TRAITS
from fuzzer.strategies.recipe import FOCUSES, Recipe

_EXPLORATION = 0.4
"""The share of batches whose features owe nothing to feedback."""
_REDRAWN = 0.15
"""The share of features that are drawn again when a good set is reused."""
_REMEMBERED = 24
_REWARD_IN_PATTERNS = 10
_SHAPE_DENSITIES = (0.15, 0.3, 0.5)
_STEPS = {"ext": (3, 5, 6, 7), "gep": (3, 4, 5, 6), "subreg": (3, 5, 6, 7), "arith": (3, 6, 7, 8)}


@dataclass
class _Trial:
    recipe: Recipe
    patterns: frozenset[int]
    reward: float


class Swarm:
    """The same calls in the same order give the same batches."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self._base = recipe
        self._random = Random(seed)
        self._sightings: Counter[int] = Counter()
        self._trials: list[_Trial] = []
        self._batches = self._random.randrange(len(recipe.focuses))

    def next_batch(self) -> tuple[Recipe, int]:
        """The recipe and the seed of the next batch."""
        random = self._random
        self._batches += 1
        if self._trials and random.random() > _EXPLORATION:
            recipe = self._near(random.choices(self._trials, [*map(self._worth, self._trials)])[0])
        else:
            recipe = self._fresh(self._base.focuses[self._batches % len(self._base.focuses)])
        return recipe, random.getrandbits(48)

    def observe(self, recipe: Recipe, patterns: Iterable[int], reward: float = 0) -> None:
        """Learn what a batch made the compiler do. `reward` is 1 for a batch as good as can be."""
        trial = _Trial(recipe, frozenset(patterns), reward)
        self._sightings.update(trial.patterns)
        if trial.patterns or reward > 0:
            self._trials.append(trial)
        if len(self._trials) > _REMEMBERED:
            self._trials.remove(min(self._trials, key=self._worth))

    def _worth(self, trial: _Trial) -> float:
        """Rare patterns count most, so a set fades once what it reaches has become common."""
        rarity = sum(1 / self._sightings[pattern] for pattern in sorted(trial.patterns))
        return rarity + _REWARD_IN_PATTERNS * trial.reward

    def _fresh(self, focus: str) -> Recipe:
        random, column = self._random, FOCUSES.index(focus)
        density = random.choice(_SHAPE_DENSITIES)
        chances = {name: row[column] for name, row in TRAITS.items()}
        # The shapes that define a focus are on more often.
        chances |= {name: density + shape.weights[column] / 30 for name, shape in SHAPES.items()}
        off = {name for name, chance in chances.items() if random.random() >= chance}
        corpus = self._base.corpus
        return replace(
            self._base,
            focuses=(focus,),
            without=self._base.without | off,
            steps=random.choice(_STEPS[focus]),
            corpus=(random.choice(corpus),) if corpus else (),
        )

    def _near(self, trial: _Trial) -> Recipe:
        trial.reward *= 0.75
        kept = trial.recipe
        other = self._fresh(kept.focuses[0])
        redrawn = {name for name in (*TRAITS, *SHAPES) if self._random.random() < _REDRAWN}
        return replace(kept, without=kept.without - redrawn | other.without & redrawn)
