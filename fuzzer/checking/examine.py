"""Compile functions and judge them, with the baseline and the audit where they are asked for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from backend.compiler import Compiler, Options, Trace
from backend.errors import InputError
from fuzzer.judge import Blame, Result, Settings, Step, judge
from fuzzer.workers.pool import current_traceback
from fuzzer.workers.process import watchdog
from smt.verdict import RIGHT, WRONG, Status, Verdict

if TYPE_CHECKING:
    from backend.ir.listing import ModuleText

HANG_SECONDS = 10
HANG_FACTOR = 4
"""A prover has hung when it takes that long and this many times its budget. The budget is in CPU
time, and the machine may be busy."""


@dataclass(frozen=True)
class Setup:
    """Which compiler is on trial, and how it is judged."""

    options: Options = field(default_factory=Options)
    settings: Settings = field(default_factory=Settings)
    baseline: str | None = None
    """Another build of LLVM. What it gets wrong too is no news."""
    audit: bool = False

    def hasty(self, seconds: float) -> Setup:
        """The same, with at most this budget for a pass, and no time spent on witnesses."""
        limits = self.settings.limits
        limits = replace(limits, timeout=min(seconds, limits.timeout), simplify=False)
        return replace(self, settings=replace(self.settings, limits=limits))

    @property
    def compiler(self) -> Compiler:
        return _open(self.options, os.getpid())

    @property
    def baseline_compiler(self) -> Compiler | None:
        if self.baseline is None:
            return None
        options = replace(self.options, llvm=self.baseline, command=None, inject=None)
        return _open(options, os.getpid())

    @property
    def compilers(self) -> list[Compiler]:
        return [each for each in (self.compiler, self.baseline_compiler) if each]

    @property
    def release(self) -> int:
        """The LLVM release whose syntax both compilers read."""
        return min(compiler.identity.release for compiler in self.compilers)


@cache
def _open(options: Options, _process: int) -> Compiler:
    """One for each process, since a compiler may keep a helper process of its own."""
    from backend.compilers import open_compiler

    return open_compiler(options)


@dataclass(frozen=True)
class Outcome:
    """A function's result, and how the baseline compares."""

    result: Result
    file: str = ""
    bound: int | None = None
    """How often a loop may go round again, where the verdict is `bounded`."""
    error: str = ""
    """Why the input could not be tried, where that need not stop the rest."""
    differs: bool | None = None
    """Whether the baseline's output is another. None without a baseline."""
    baseline: Status | None = None
    """The baseline's verdict, where the result is wrong."""

    @property
    def inherited(self) -> bool:
        return self.baseline in WRONG

    @property
    def fails(self) -> bool:
        return self.result.status in WRONG and not self.inherited


def own_bug(function: str, evidence: str) -> Outcome:
    return Outcome(Result(function, Status.UNKNOWN, own_bug=evidence))


def undecided(function: str, reason: str) -> Outcome:
    step = Step("", Verdict(Status.UNKNOWN, reason=reason))
    return Outcome(Result(function, Status.UNKNOWN, blame=Blame(step)))


@dataclass(frozen=True)
class Compiled:
    """A function that the compiler, and any baseline, have been through."""

    setup: Setup
    trace: Trace
    baseline_trace: Trace | None = None

    @cached_property
    def differs(self) -> bool | None:
        other = self.baseline_trace
        return None if other is None else not _same_output(self.trace, other)

    def outcome(self) -> Outcome:
        outcome = self._judge(self.trace, self.setup.compiler)
        if self.baseline_trace and outcome.result.status in WRONG:
            theirs = self._judge(self.baseline_trace, self.setup.baseline_compiler)
            outcome = replace(outcome, baseline=theirs.result.status)
        return replace(outcome, differs=self.differs)

    def _judge(self, trace: Trace, compiler: Compiler | None) -> Outcome:
        decide = partial(judge, trace, compiler)
        return guarded(self.setup, trace.source.name, decide, passes=len(trace.snapshots))


def compile_module(
    setup: Setup, module: ModuleText, names: Sequence[str] | None = None
) -> list[Compiled]:
    return compile_with(setup, lambda compiler: compiler.compile(module, names))


def compile_with(setup: Setup, run: Callable[[Compiler], list[Trace]]) -> list[Compiled]:
    traces = run(setup.compiler)
    if (baseline := setup.baseline_compiler) is None:
        return [Compiled(setup, trace) for trace in traces]
    return [Compiled(setup, *pair) for pair in zip(traces, run(baseline), strict=True)]


def _same_output(one: Trace, other: Trace) -> bool:
    if one.crash or other.crash:
        return bool(one.crash and other.crash)
    ours, theirs = (each.snapshots[-1].code if each.snapshots else None for each in (one, other))
    if ours is None or theirs is None:
        return ours is theirs
    return ours.same_as(theirs)


def guarded(
    setup: Setup, function: str, decide: Callable[[Settings], Result], passes: int = 1
) -> Outcome:
    """Run a judge under the watchdog and the audit. An exception is our bug, never a proof."""
    settings, limits = setup.settings, setup.settings.limits
    runs = 2 if setup.audit else 1
    try:
        with watchdog(HANG_SECONDS + HANG_FACTOR * limits.timeout * passes * runs):
            result = decide(settings)
            plain = setup.audit and decide(replace(settings, limits=replace(limits, plain=True)))
    except InputError:
        raise
    except Exception:
        return own_bug(function, current_traceback())
    if plain and (disagreement := _disagreement(result, plain)):
        return own_bug(function, disagreement)
    return Outcome(result, bound=limits.unroll if result.status is Status.BOUNDED else None)


def _disagreement(fast: Result, plain: Result) -> str:
    """A pass that one encoding proves and the other refutes. Being undecided is no dispute."""
    for ours, theirs in zip(fast.steps, plain.steps, strict=False):
        statuses = {ours.verdict.status, theirs.verdict.status}
        opposed = Status.REFUTED in statuses and statuses.intersection(RIGHT)
        if opposed and ours.pass_name == theirs.pass_name:
            return (
                f"the audit failed on {ours.pass_name or 'this pair'}: the prover says "
                f"{ours.verdict.status}, and its plain encoding says {theirs.verdict.status}"
            )
    return ""
