"""Walk a trace: each IR snapshot against the one before it, then the machine snapshots."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from backend.compiler import Compiler, Snapshot, Trace
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import Listing
from fuzzer.judge.result import INVALID, Blame, Result, Settings, Step
from smt.ir.sealing import needs_seals
from smt.prover import Prover
from smt.verdict import RIGHT, UNDECIDED, WRONG, Limits, Status, Verdict, worst

_INSTRUMENTING = ("ee-instrument", "post-inline-ee-instrument")
"""It is their job to add calls."""


def judge_pair(source: Listing, target: Listing, settings: Settings) -> Result:
    """Judge two functions that a user brought. If either is invalid, that is an InputError."""
    for listing in (source, target):
        _check_valid(listing)
    if source.same_as(target):
        return Result(source.name, Status.PROVED)
    return judge(Trace(source, (Snapshot("", target),)), None, settings)


def judge(trace: Trace, compiler: Compiler | None, settings: Settings) -> Result:
    """Judge every pass, up to the first that is refuted.

    Seals can hide what the normal forms see at once, so these get a short second try.
    """
    result, limits = _judge_trace(trace, compiler, settings), settings.limits
    if result.status in UNDECIDED and not result.own_bug and _was_sealed(trace, limits):
        unsealed = replace(limits, seal=False, timeout=limits.timeout / 4)
        again = _judge_trace(trace, compiler, replace(settings, limits=unsealed))
        return result if again.status in UNDECIDED else again
    return result


def _was_sealed(trace: Trace, limits: Limits) -> bool:
    with suppress(UnsupportedError):
        return isinstance(trace.source, Listing) and needs_seals(trace.source.function, limits)
    return False


def _judge_trace(trace: Trace, compiler: Compiler | None, settings: Settings) -> Result:
    source = trace.source
    result = Result(source.name, Status.PROVED)
    if isinstance(source, Listing):
        _check_valid(source)
        result = _judge_ir(source, trace, settings)
    if compiler and any(not isinstance(each.code, Listing) for each in trace.snapshots):
        from fuzzer.judge.machine import judge_machine

        result = judge_machine(trace, result, compiler, settings)
    if trace.crash and settings.only_pass in (None, trace.crash.pass_name):
        step = Step(trace.crash.pass_name, Verdict(Status.CRASHED, reason=trace.crash.message))
        last = trace.snapshots[-1].code if trace.snapshots else source
        before = last.standalone() if isinstance(last, Listing) else last.text
        result = with_step(result, step, Blame(step, before))
    if trace.unsupported:
        step = Step("isel", Verdict(Status.UNSUPPORTED, reason=trace.unsupported))
        result = with_step(result, step, Blame(step))
    return result


def with_step(result: Result, step: Step, blame: Blame | None = None) -> Result:
    """Add a step. It takes the blame if it is the first to be this bad."""
    status = worst((result.status, step.verdict.status))
    takes_blame = status != result.status and status not in RIGHT
    return replace(
        result,
        status=status,
        steps=(*result.steps, step),
        blame=(blame or Blame(step)) if takes_blame else result.blame,
    )


def ir_steps(source: Listing, trace: Trace) -> Iterator[tuple[Listing, Snapshot, Listing]]:
    """Each IR pass of the trace, between what it read and what it wrote."""
    before = source
    for snapshot in takewhile(lambda each: isinstance(each.code, Listing), trace.snapshots):
        assert isinstance(snapshot.code, Listing)
        yield before, snapshot, snapshot.code
        before = snapshot.code


def _judge_ir(source: Listing, trace: Trace, settings: Settings) -> Result:
    result = Result(source.name, Status.PROVED)
    for before, snapshot, after in ir_steps(source, trace):
        if settings.only_pass not in (None, snapshot.pass_name):
            continue
        verdict, prover = _judge_step(before, snapshot, after, settings)
        if prover and before is source and verdict.status in RIGHT:
            result = replace(result, vacuous=prover.vacuous())
        step = Step(snapshot.pass_name, verdict)
        if verdict.status in WRONG:
            return with_step(result, step, Blame(step, before.standalone(), after.standalone()))
        result = with_step(result, step)
    return result


def _judge_step(
    before: Listing, snapshot: Snapshot, after: Listing, settings: Settings
) -> tuple[Verdict, Prover | None]:
    try:
        prover, target = Prover(before.function, settings.limits), after.function
    except UnsupportedError as error:
        return Verdict(Status.UNSUPPORTED, reason=str(error)), None
    except InputError as error:
        return Verdict(Status.CRASHED, reason=f"{INVALID} IR: {error}"), None
    if snapshot.pass_name in _INSTRUMENTING:
        return Verdict(Status.UNSUPPORTED, reason="a pass that instruments the code"), None
    verdict = prover.check(target)
    if snapshot.across_functions and verdict.status not in RIGHT:
        verdict = Verdict(Status.UNSUPPORTED, reason="a pass that works across functions")
    return verdict, prover


def _check_valid(listing: Listing) -> None:
    """Raise the InputError of invalid text. What is merely unsupported gets a verdict later."""
    try:
        _ = listing.function
    except UnsupportedError:
        return
