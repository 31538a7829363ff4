"""Which batch comes next. The cases depend on the seed alone, not on who finishes when."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from backend.ir.model import Function
from fuzzer.campaign.jobs import Batch, Drawn
from fuzzer.checking.examine import Setup
from fuzzer.strategies import Recipe, Swarm, read_corpus

BATCH_SIZE = 64
LEAD = 4


def recipe_for(setup: Setup, focuses: tuple[str, ...], corpus: Path | None = None) -> Recipe:
    recipe = Recipe.for_compiler(setup.compiler, focuses, read_corpus(corpus) if corpus else ())
    return replace(recipe, release=setup.release)


def feedback_horizon(number: int) -> int:
    """A batch is steered by exactly this many of the first batches, and waits for them.

    The gap grows with the run, so that any number of workers is soon busy.
    """
    return max(0, 2 * number // 3 - LEAD)


class Schedule:
    def __init__(
        self, setup: Setup, recipe: Recipe, seed: int, cases: int | None, send_functions: bool
    ) -> None:
        self._setup = setup
        self._swarm = Swarm(recipe, seed)
        self._cases = cases
        self._send_functions = send_functions
        self._issued = self._observed = 0
        self._feedback: dict[int, tuple[Recipe, set[int], float]] = {}

    @property
    def exhausted(self) -> bool:
        return self._cases is not None and self._issued * BATCH_SIZE >= self._cases

    def next_batch(self) -> Batch | None:
        """None at the end, and while feedback is missing."""
        if self.exhausted:
            return None
        while self._observed < feedback_horizon(self._issued):
            if self._observed not in self._feedback:
                return None
            self._swarm.observe(*self._feedback.pop(self._observed))
            self._observed += 1
        recipe, seed = self._swarm.next_batch()
        number, first = self._issued, self._issued * BATCH_SIZE
        self._issued += 1
        count = BATCH_SIZE if self._cases is None else min(BATCH_SIZE, self._cases - first)
        return Batch(self._setup, number, recipe, seed, first, count, self._send_functions)

    def report(self, batch: Batch, drawn: Drawn | None) -> None:
        """Only what the compiler showed steers the run: a verdict can depend on the clock."""
        patterns, reward = (drawn.patterns, drawn.differing) if drawn else (set(), 0.0)
        self._feedback[batch.number] = batch.recipe, patterns, reward


def draw_cases(setup: Setup, focuses: tuple[str, ...], seed: int, cases: int) -> list[Function]:
    """The cases of a campaign that gets no feedback."""
    schedule = Schedule(setup, recipe_for(setup, focuses), seed, cases, send_functions=False)
    functions = []
    while batch := schedule.next_batch():
        functions += batch.draw()
        schedule.report(batch, None)
    return functions
