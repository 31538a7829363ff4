"""Machine passes on .mir files: running them on a test, and writing the file that one reads."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from backend.batches import RunFailedError, Traces, in_batches
from backend.compiler import Crash, Snapshot, Trace
from backend.errors import InputError
from backend.ir.listing import Listing
from backend.llvm.codegen import CodeGenerator
from backend.llvm.driver import Tools, complaint_of, output_of, rejection, run_tool, unreadable
from backend.llvm.names import FORMER_IDS
from backend.llvm.probes import llc_pipeline
from backend.mir.listing import MachineListing, split_mir
from backend.process import Outcome

_BATCH = 500


def triple_of_mir(text: str) -> str | None:
    """The triple of a test's first RUN line, or else of its module, or else its -march."""
    found = re.search(r"""(?:-mtriple[= ]"?|target triple = ")([\w.-]+)""", text)
    if not found and (arch := re.search(r"-march[= ]([\w-]+)", text)):
        return arch[1].replace("x86-64", "x86_64")
    return found[1] if found else None


def pass_id(tools: Tools, name: str, triple: str) -> str:
    """What this release calls a pass in -run-pass."""
    for spelling in (name, FORMER_IDS.get(name, name)):
        arguments = ["-x=mir", f"-mtriple={triple}", f"-run-pass={spelling}"]
        if not (outcome := run_tool(tools, "llc", arguments, "")).status:
            return spelling
    raise rejection(tools, outcome)


class MirTest:
    def __init__(
        self, tools: Tools, arguments: Sequence[str], triple: str, text: str, origin: str
    ) -> None:
        self.tools = tools
        self.arguments = ["-x=mir", f"-mtriple={triple}", *arguments]
        self.triple = triple
        self.module, functions = split_mir(text, triple, origin, tools.release)
        self.sources = {function.name: function for function in functions}
        outcome = run_tool(tools, "llc", [*self.arguments, "-run-pass=none"], text)
        if outcome.status:
            raise unreadable(tools, outcome, text, origin)
        self.reprinted = self._functions(outcome)

    def traces(self, passes: Sequence[str]) -> list[Trace]:
        ids = {name: pass_id(self.tools, name, self.triple) for name in passes}
        steps = [(name, f"-run-pass={ids[name]}") for name in passes]
        traces = in_batches(list(self.sources), _BATCH, lambda names: self._attempt(steps, names))
        return [traces[name] for name in self.sources]

    def _attempt(self, steps: list[tuple[str, str]], names: list[str]) -> Traces:
        text = "".join(f"---\n{self.sources[name].text}" for name in names)
        if self.module:
            text = "--- |\n" + re.sub(r"^", "  ", self.module, flags=re.M) + "\n...\n" + text
        traces = {name: Trace(self.sources[name]) for name in names}
        before, arguments = self.reprinted, [*self.arguments, "-verify-machineinstrs"]
        for pass_name, argument in steps:
            arguments.append(argument)
            outcome = run_tool(self.tools, "llc", arguments, text)
            if outcome.status and len(names) > 1:
                raise RunFailedError(outcome)
            if outcome.status:
                crash = Crash(pass_name, complaint_of(outcome))
                return {name: replace(traces[name], crash=crash) for name in names}
            after = self._functions(outcome)
            for name, trace in traces.items():
                if _body(after[name]) != _body(before[name]):
                    snapshot = Snapshot(pass_name, after[name])
                    traces[name] = replace(trace, snapshots=(*trace.snapshots, snapshot))
            before = after
        return traces

    def _functions(self, outcome: Outcome) -> dict[str, MachineListing]:
        functions = split_mir(output_of(outcome), self.triple, release=self.tools.release)[1]
        return {each.name: each for each in functions}


def mir_before(generator: CodeGenerator, source: Listing, name: str, occurrence: int) -> str:
    """A pass may run several times. Only the runs that change the function count."""
    steps = llc_pipeline(generator.driver, generator.arguments).steps
    runs = [step for step in steps if step.name == name and step.pass_id]
    for instance, step in enumerate(runs):
        before, after = (
            generator.run(source, f"-stop-{moment}={step.pass_id},{instance}")
            for moment in ("before", "after")
        )
        if before.status:
            break
        if after.status or _code(before, source) != _code(after, source):
            occurrence -= 1
        if occurrence < 0:
            return output_of(before)
    raise InputError(f"llc cannot be stopped where {name} changes @{source.name}")


def _code(outcome: Outcome, source: Listing) -> list[str]:
    return [_body(each) for each in split_mir(output_of(outcome), source.module.triple)[1]]


def _body(function: MachineListing) -> str:
    return function.code.partition("  body:")[2]
