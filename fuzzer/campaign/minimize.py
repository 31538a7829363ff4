"""Make a failing function small, while it fails in the same way."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.ir.model import Function
from backend.ir.printer import print_module
from fuzzer.checking.examine import Compiled, Outcome, Setup, compile_module
from fuzzer.findings.causes import machine_cause
from fuzzer.findings.finding import FUNCTION, Finding, fails_alike, symptom_of
from fuzzer.judge import Blame
from fuzzer.shrinking import BLURRING, cause_of, outline_of, reduce, shrink, size_of
from fuzzer.strategies import Recipe
from fuzzer.workers.process import hand_over
from smt.verdict import RIGHT

Draw = tuple[Recipe, int, int]
"""How Hypothesis made a function: the recipe and the seed of its batch, and its place there."""

GENERATED = "<generated>"
"""The origin of the modules that we make. An error in one is our own."""
HYPOTHESIS_SECONDS = 0.3
"""Hypothesis tries one candidate for each run of the compiler, and the reducer many."""
LEAST_TIMEOUT = 0.25
"""A candidate gets the time that the first refutation took, twice over, and at least this."""


def named(function: Function, name: str) -> Function:
    return replace(function, signature=replace(function.signature, name=name))


def compile_functions(setup: Setup, functions: Sequence[Function]) -> list[Compiled]:
    text = print_module(functions, setup.release)
    return compile_module(setup, ModuleText(text, GENERATED))


def rough_finding(setup: Setup, function: Function, blame: Blame) -> Finding:
    case = print_module([named(function, FUNCTION)], setup.release)
    old_name = re.compile(rf"(?<=[@ ]){re.escape(function.signature.name)}(?=[(:.])")
    before, after = (old_name.sub(FUNCTION, text) for text in (blame.before, blame.after))
    blame, identity = replace(blame, before=before, after=after), setup.compiler.identity
    size, outline = size_of(function), outline_of(function)
    return Finding(case, size, blame, identity, setup.options, setup.settings, outline=outline)


def minimize(
    setup: Setup, function: Function, blame: Blame, seconds: float, draw: Draw | None = None
) -> Finding | None:
    """The smallest finding that the time allows. None if the function does not fail on its own."""
    search = _Search(setup, blame, time.monotonic() + seconds)
    if (rough := search.confirm(function)) is None:
        return None
    hand_over(rough)
    if draw:
        budget = min(HYPOTHESIS_SECONDS, seconds / 10)
        function = min(shrink(*draw, search.first_failing, budget), function, key=size_of)
    function = reduce(function, search.first_failing, search.seconds_left)
    finished = search.seconds_left > 0
    if (finding := search.confirm(function)) is None:
        return rough
    if not finished:
        return finding
    if gist := symptom_of(blame).gist:
        return replace(finding, cause=gist)
    # One bug shows as several kinds, latent or not, by how the wrong value is used. Without the
    # code that only uses it, they are alike.
    hand_over(replace(finding, cause=machine_cause(finding.blame) or cause_of(function)))
    essence = reduce(function, search.first_refuted, search.seconds_left)
    cause = machine_cause(search.last_refuted or finding.blame) or cause_of(
        reduce(essence, search.first_refuted, search.seconds_left, BLURRING)
    )
    return replace(finding, cause=cause, outline=outline_of(essence))


class _Search:
    """The predicate that the shrinkers call."""

    def __init__(self, setup: Setup, blame: Blame, deadline: float) -> None:
        self._setup = self._hasty = setup
        self._blame = blame
        self._deadline = deadline
        self._baseline_right = False
        self.last_refuted: Blame | None = None

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def confirm(self, function: Function) -> Finding | None:
        """Judge a function on its own and in full, and learn from that how to judge candidates."""
        [compiled] = compile_functions(self._setup, [named(function, FUNCTION)])
        started = time.process_time()
        outcome = compiled.outcome()
        if not (outcome.result.blame and fails_alike(outcome, self._blame)):
            return None
        timeout = max(LEAST_TIMEOUT, 2 * (time.process_time() - started))
        self._hasty = replace(self._setup.hasty(timeout), audit=False)
        self._baseline_right = outcome.baseline in RIGHT
        return rough_finding(self._setup, function, outcome.result.blame)

    def first_failing(self, candidates: list[Function]) -> int | None:
        """The first candidate with the same symptom, which matters no less."""
        for index, outcome in self._judged(candidates):
            if outcome.result.blame and fails_alike(outcome, self._blame):
                hand_over(rough_finding(self._setup, candidates[index], outcome.result.blame))
                return index
        return None

    def first_refuted(self, candidates: list[Function]) -> int | None:
        """The first candidate that the same pass miscompiles in any way."""
        for index, outcome in self._judged(candidates):
            step = outcome.result.blame.step if outcome.result.blame else None
            if step and step.verdict.kind and step.pass_name == self._blame.step.pass_name:
                self.last_refuted = outcome.result.blame
                return index
        return None

    def _judged(self, candidates: list[Function]) -> Iterator[tuple[int, Outcome]]:
        """The candidates that fail, as far as the time goes."""
        try:
            batch = compile_functions(self._hasty, candidates)
        except InputError:
            return  # What the compiler rejects is no smaller case.
        for index, compiled in enumerate(batch):
            passes = {each.pass_name for each in compiled.trace.snapshots}
            if self.seconds_left and (compiled.trace.crash or self._blame.step.pass_name in passes):
                outcome = compiled.outcome()
                if outcome.fails and (outcome.baseline in RIGHT or not self._baseline_right):
                    yield index, outcome
