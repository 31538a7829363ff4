"""A finding run afresh, so that what is exported is what the compiler does today."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from backend.compiler import MachineTester, Trace
from backend.errors import InputError
from backend.ir.listing import Listing, ModuleText
from backend.llvm.pipeline import SPLIT_GEPS
from fuzzer.checking.examine import Outcome, Setup, compile_module
from fuzzer.checking.tasks import Task, run_tasks
from fuzzer.findings.finding import FUNCTION, same_pass_fails
from fuzzer.judge import Blame


@dataclass(frozen=True)
class Trial:
    setup: Setup
    trace: Trace
    outcome: Outcome

    @classmethod
    def of(cls, setup: Setup, module: ModuleText, jobs: int | None) -> Trial:
        [compiled] = compile_module(setup, module, [FUNCTION])
        task = Task(module.origin, [FUNCTION], lambda _: [compiled.outcome()])
        return cls(setup, compiled.trace, run_tasks([task], jobs)[0])

    @property
    def source(self) -> Listing:
        """As the compiler read it: with its triple and layout, and in its syntax."""
        assert isinstance(self.trace.source, Listing)
        return self.trace.source

    @property
    def blame(self) -> Blame | None:
        """None if the compiler is right."""
        return self.outcome.result.blame if self.outcome.fails else None

    @property
    def tester(self) -> MachineTester:
        """Its command lines name the case's target, which the options may have left open."""
        options = self.setup.options
        aimed = replace(options, target=options.target or self.source.module.triple)
        if not isinstance(compiler := Setup(aimed).compiler, MachineTester):
            raise InputError("the compiler is not LLVM")
        return compiler

    def narrowed(self, jobs: int | None) -> Trial:
        """The same failure in less of the pipeline, if it shows there."""
        for setup, text in self._narrower() if self.blame else ():
            with suppress(InputError):
                trial = Trial.of(setup, ModuleText(text), jobs)
                if self.blame and same_pass_fails(trial.outcome, self.blame):
                    return trial
        return self

    def _narrower(self) -> Iterator[tuple[Setup, str]]:
        options, blame = self.setup.options, self.blame
        if blame is None or options.llvm is None or options.command:
            return
        name = blame.step.pass_name
        if blame.before.startswith(("target ", "source_filename")) and not blame.machine:
            spellings = [name, *[f"{name}<lower-gep>"] * (name == SPLIT_GEPS)]
            for passes in spellings if options.passes != name else ():
                alone = replace(options, passes=passes, split_geps=False)
                yield replace(self.setup, options=alone), blame.before
        if options.split_geps:  # On most targets that takes opt as well as llc.
            split = [each.code for each in self.trace.snapshots if each.pass_name == SPLIT_GEPS]
            source = split[0] if split and isinstance(split[0], Listing) else self.source
            plain = replace(options, split_geps=False)
            yield replace(self.setup, options=plain), source.standalone()
