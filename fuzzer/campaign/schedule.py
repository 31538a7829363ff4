"""Which batch comes next. The cases depend on the seed alone, not on who finishes when."""

from __future__ import annotations

from array import array
from dataclasses import replace

from backend.ir.model import Function
from fuzzer.campaign.jobs import Batch, Drawn
from fuzzer.campaign.plan import Plan
from fuzzer.strategies import Recipe, Swarm, read_corpus

BATCH_SIZE = 64
LEAST_LEAD, MOST_LEAD = 4, 1024


def feedback_horizon(number: int) -> int:
    """A batch is steered by exactly this many of the first batches, and waits for them.

    The gap grows with the run, until it keeps more workers busy than a coordinator can feed.
    """
    return max(0, number - min(LEAST_LEAD + number // 8, MOST_LEAD))


class Schedule:
    def __init__(self, plan: Plan) -> None:
        corpus = read_corpus(plan.corpus) if plan.corpus else ()
        recipe = Recipe.for_compiler(plan.setup.compiler, plan.focuses, corpus)
        self._swarm = Swarm(replace(recipe, release=plan.setup.release), plan.seed)
        self._plan = plan
        # Below the IR a case costs ten times as much, and a short run should still try many swarms.
        self.size = BATCH_SIZE // 2 if recipe.machine else BATCH_SIZE
        self._issued = self._observed = 0
        self._feedback: dict[int, tuple[Recipe, int, list[array[int]], list[float], list[int]]] = {}

    @property
    def exhausted(self) -> bool:
        return self._plan.cases is not None and self._issued * self.size >= self._plan.cases

    def next_batch(self) -> Batch | None:
        """None at the end, and while feedback is missing."""
        if self.exhausted:
            return None
        while self._observed < feedback_horizon(self._issued):
            if self._observed not in self._feedback:
                return None
            self._swarm.learn(*self._feedback.pop(self._observed))
            self._observed += 1
        recipe, seed = self._swarm.next_batch()
        plan, number, first = self._plan, self._issued, self._issued * self.size
        self._issued += 1
        count = self.size if plan.cases is None else min(self.size, plan.cases - first)
        send_functions = plan.save_cases is not None
        return Batch(plan.setup, number, recipe, seed, first, count, plan.hasty, send_functions)

    def report(self, batch: Batch, drawn: Drawn | None) -> None:
        """Only what the compiler showed steers the run: a verdict can depend on the clock."""
        shown = (drawn.patterns, drawn.burdens, drawn.differing) if drawn else ([], [], [])
        self._feedback[batch.number] = batch.recipe, batch.seed, *shown


def draw_cases(plan: Plan) -> list[Function]:
    """The cases of a plan for a fixed number of them, with no compiler to steer it."""
    schedule, functions = Schedule(plan), []
    while batch := schedule.next_batch():
        functions += batch.draw()
        schedule.report(batch, None)
    return functions
