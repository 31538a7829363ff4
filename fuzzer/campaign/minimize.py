"""Make a failing function small, while it fails in the same way."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.ir.model import Function
from backend.ir.printer import print_module
from fuzzer.checking.examine import RIGHT, Compiled, Setup, compile_module
from fuzzer.findings.finding import FUNCTION, Finding, fails_alike, symptom_of
from fuzzer.judge import Blame
from fuzzer.shrinking import cause_of, size_of

LEAST_TIMEOUT = 0.25
"""A candidate gets the time that the first refutation took, twice over, and at least this."""


def named(function: Function, name: str) -> Function:
    return replace(function, signature=replace(function.signature, name=name))


def compile_functions(setup: Setup, functions: Sequence[Function]) -> list[Compiled]:
    text = print_module(functions, setup.release)
    return compile_module(setup, ModuleText(text, "<generated>"))


def rough_finding(
    setup: Setup, function: Function, blame: Blame, seed: int | None = None
) -> Finding:
    case = print_module([named(function, FUNCTION)], setup.release)
    old_name = re.compile(rf"(?<=[@ ]){re.escape(function.signature.name)}(?=[(:.])")
    before, after = (old_name.sub(FUNCTION, text) for text in (blame.before, blame.after))
    blame, identity = replace(blame, before=before, after=after), setup.compiler.identity
    return Finding(
        case, size_of(function), blame, identity, setup.options, setup.settings, seed=seed
    )


@dataclass
class Minimizer:
    """The predicate that the shrinkers call, and the finding that their result makes."""

    setup: Setup
    blame: Blame
    deadline: float
    _hasty: Setup | None = None
    _baseline_right: bool = False

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def confirm(self, function: Function) -> Finding | None:
        """Judge a function on its own and in full. Call this first, with the rough one."""
        [compiled] = compile_functions(self.setup, [named(function, FUNCTION)])
        started = time.process_time()
        outcome = compiled.outcome()
        if not (outcome.result.blame and fails_alike(outcome, self.blame)):
            return None
        settings, limits = self.setup.settings, self.setup.settings.limits
        timeout = min(limits.timeout, max(LEAST_TIMEOUT, 2 * (time.process_time() - started)))
        settings = replace(settings, limits=replace(limits, timeout=timeout))
        self._hasty = replace(self.setup, settings=settings, audit=False)
        self._baseline_right = outcome.baseline in RIGHT
        finding = rough_finding(self.setup, function, outcome.result.blame)
        return replace(finding, cause=symptom_of(self.blame)[2] or cause_of(function))

    def first_failing(self, candidates: list[Function]) -> int | None:
        if not self.seconds_left:
            return None
        try:
            for index, compiled in enumerate(
                compile_functions(self._hasty or self.setup, candidates)
            ):
                if not self.seconds_left:
                    break
                if self._still_fails(compiled):
                    return index
        except InputError:
            pass  # A candidate that the compiler rejects is no smaller case.
        return None

    def _still_fails(self, compiled: Compiled) -> bool:
        trace, guilty = compiled.trace, self.blame.step.pass_name
        if not trace.crash and all(each.pass_name != guilty for each in trace.snapshots):
            return False
        outcome = compiled.outcome()
        return fails_alike(outcome, self.blame) and (
            outcome.baseline in RIGHT or not self._baseline_right
        )
