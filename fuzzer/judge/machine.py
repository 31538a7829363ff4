"""The machine half of a trace: each snapshot against the IR that selection read."""

from __future__ import annotations

import re
from dataclasses import replace

from backend.compiler import Compiler, Snapshot, Trace
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import Listing
from backend.mir.listing import MachineListing
from backend.targets import target_of
from fuzzer.judge.result import INVALID, Blame, Result, Settings, Step
from fuzzer.judge.trace import with_step
from smt.machine.refinement import MachineProver
from smt.verdict import RIGHT, WRONG, Kind, Status, Verdict

FRAME_PASSES = ("prologepilog", "prolog-epilog")
"""From here on, a function must save the registers that it does not own."""

_OTHER_CONVENTIONS = re.compile("apple|darwin|macos|ios|windows|win32|mingw|cygwin|uefi|x32|ilp32")


def judge_machine(trace: Trace, result: Result, compiler: Compiler, settings: Settings) -> Result:
    """Go on from the result of the IR passes."""
    snapshots = [each for each in trace.snapshots if isinstance(each.code, MachineListing)]
    read = [each.code for each in trace.snapshots if isinstance(each.code, Listing)]
    blamed_ir = result.status is Status.REFUTED
    source = trace.source if blamed_ir or not read else read[-1]
    try:
        walk = _Walk(trace, source, snapshots, compiler, settings)
    except UnsupportedError as error:
        step = Step(snapshots[0].pass_name, Verdict(Status.UNSUPPORTED, reason=str(error)))
        return with_step(result, step)
    except InputError:
        if isinstance(source, MachineListing):
            raise
        return result  # The IR pass that wrote it has the blame.
    if not blamed_ir:
        result = walk.judge(result)
    return walk.follow_up(result) if result.status is Status.REFUTED else result


class _Walk:
    def __init__(
        self,
        trace: Trace,
        source: Listing | MachineListing,
        snapshots: list[Snapshot],
        compiler: Compiler,
        settings: Settings,
    ) -> None:
        self.trace = trace
        self.source = source
        self.compiler = compiler
        self.only_pass = settings.only_pass
        self.names = [each.pass_name for each in snapshots]
        self.code = [each.code for each in snapshots if isinstance(each.code, MachineListing)]
        triple = self.code[0].triple
        if _OTHER_CONVENTIONS.search(triple):
            raise UnsupportedError(f"the calling convention of {triple}")
        self.prover = MachineProver(source.function, target_of(triple), settings.limits)
        self.complete = isinstance(source, Listing) and not trace.crash and not trace.unsupported
        """Whether the last snapshot is the final code."""
        self.last = len(self.code) - 1
        self.guilty: int | None = None

    def _framed(self, index: int) -> bool:
        final = self.complete and index == self.last and not self.code[index].function.classes
        return final or any(name in FRAME_PASSES for name in self.names[: index + 1])

    def _check(self, index: int, *, alone: bool = False) -> Verdict:
        try:
            return self.prover.check(
                self.code[index].function, framed=self._framed(index), alone=alone
            )
        except UnsupportedError as error:
            return Verdict(Status.UNSUPPORTED, reason=str(error))
        except InputError as error:
            return Verdict(Status.CRASHED, reason=f"{INVALID} machine code: {error}")

    def _check_only(self, index: int) -> Verdict:
        """A pass is not to blame for the inputs on which its own input is already wrong."""
        verdict = self._check(index)
        if verdict.status is not Status.REFUTED or not index:
            return verdict
        earlier = self._check(index - 1, alone=True)
        if earlier.status in RIGHT:
            return verdict
        if earlier.status is not Status.REFUTED:
            return earlier
        before, after = self.code[index - 1].function, self.code[index].function
        framed = self._framed(index - 1), self._framed(index)
        return self.prover.check_given(after, before, framed=framed)

    def judge(self, result: Result) -> Result:
        verdicts: dict[int, Verdict] = {}
        for index, name in enumerate(self.names):
            if self.only_pass in (None, name):
                verdicts[index] = self._check_only(index) if self.only_pass else self._check(index)
                if verdicts[index].status in WRONG:
                    self.guilty = index
                    break
        if self.guilty and not self.only_pass and verdicts[self.guilty].status is Status.REFUTED:
            verdicts = self._try_suspects(verdicts)
            self.guilty = max(verdicts)
            verdicts = self._trace_false_flag(verdicts, self.guilty)
        proved = any(each.status in RIGHT for each in verdicts.values())
        if proved and not result.steps and self.guilty is None:
            result = replace(result, vacuous=self.prover.vacuous())
        for index, verdict in verdicts.items():
            step = Step(self.names[index], verdict)
            failed = verdict.status in WRONG
            result = with_step(result, step, self._blame(step, index, verdicts) if failed else None)
        return result

    def _try_suspects(self, verdicts: dict[int, Verdict]) -> dict[int, Verdict]:
        """With a witness in hand, an earlier snapshot that was too hard may be easy to refute."""
        unknown = [index for index, each in verdicts.items() if each.status is Status.UNKNOWN]
        for index in range(unknown[0], max(verdicts)) if unknown else ():
            function = self.code[index].function
            verdict = self.prover.check_on_witness(function, framed=self._framed(index))
            if verdict.status is Status.REFUTED:
                return {at: verdicts[at] for at in range(index)} | {index: verdict}
        return verdicts

    def _trace_false_flag(self, verdicts: dict[int, Verdict], guilty: int) -> dict[int, Verdict]:
        """A pass may trust `nsw` and its kin. If one is false, blame the pass that made it so."""
        start = guilty
        while start and verdicts[start - 1].status in RIGHT:
            start -= 1
        first = self.prover.first_false_flag([each.function for each in self.code[start:guilty]])
        if first is None:
            return verdicts
        reason = f"it leaves a false flag such as nsw, which {self.names[guilty]} then trusts"
        kept = {index: verdicts[index] for index in range(start + first)}
        return kept | {start + first: replace(verdicts[guilty], kind=Kind.POISON, reason=reason)}

    def _blame(self, step: Step, index: int, verdicts: dict[int, Verdict]) -> Blame:
        # A later proof clears an unsupported snapshot. It may rest on one that is unknown.
        cleared = max((at for at, each in verdicts.items() if each.status in RIGHT), default=-1)
        suspects = [
            self.names[at]
            for at, each in verdicts.items()
            if each.status is Status.UNKNOWN or cleared < at < index
        ]
        before = self.code[index - 1] if index else self.source
        text = before.standalone() if isinstance(before, Listing) else before.text
        return Blame(step, text, self.code[index].text, machine=True, suspects=tuple(suspects))

    def follow_up(self, result: Result) -> Result:
        """Whether the error reaches the final code, and what that code does when it runs."""
        if not self.complete or not result.blame or not isinstance(self.trace.source, Listing):
            return result
        known = self.guilty == self.last and not self.only_pass
        status = Status.REFUTED if known else self._check(self.last, alone=True).status
        if status is not Status.REFUTED:
            return replace(result, blame=replace(result.blame, latent=status in RIGHT or None))
        blame = replace(result.blame, latent=False)
        code = self.compiler.object_code(self.trace.source)
        if code is None:
            return replace(result, blame=blame)
        from smt.machine.emulator.experiment import run_witness

        witness = blame.step.verdict.witness
        execution = run_witness(self.prover, code, witness.inputs if witness else {})
        blame = replace(blame, executed=execution.confirmed, execution=execution.account)
        return _disowned(result, blame) if execution.contradicts else replace(result, blame=blame)


def _disowned(result: Result, blame: Blame) -> Result:
    """The emulator contradicts the prover, so nothing may be held against the compiler."""
    message = f"the emulator contradicts the prover: {blame.execution}"
    step = Step(blame.step.pass_name, Verdict(Status.UNKNOWN, reason=f"passproof bug: {message}"))
    steps = tuple(step if each is blame.step else each for each in result.steps)
    blame = replace(blame, step=step, latent=None)
    return replace(result, status=Status.UNKNOWN, steps=steps, blame=blame, own_bug=message)
