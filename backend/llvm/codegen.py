"""Traces of llc: its IR passes, instruction selection and machine passes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from backend.batches import Traces, in_batches, text_of
from backend.compiler import Options, Trace
from backend.ir.listing import Listing, ModuleText
from backend.llvm.driver import Driver, failed_trace
from backend.llvm.dumping import busy_passes, dump_all, dump_some
from backend.llvm.dumps import split_dumps
from backend.llvm.history import History, follow
from backend.llvm.names import SELECTION
from backend.llvm.neighbours import stands_alone
from backend.llvm.optimizer import run_passes
from backend.llvm.pipeline import LOWER_GEPS, SPLIT_GEPS, Pass
from backend.llvm.probes import llc_pipeline, llc_runs
from backend.process import Outcome
from backend.releases import has

_BATCH = 200
_START = "-print-before=pre-isel-intrinsic-lowering"
_WHOLE_MODULE = "-print-module-scope"


class CodeGenerator:
    def __init__(self, driver: Driver, options: Options) -> None:
        self.driver = driver
        self.arguments = [f"-O{options.level}"]
        self.prelude: list[Pass] = []
        given = {argument.lstrip("-").partition("=")[0] for argument in driver.arguments}
        if "global-isel" in given and "global-isel-abort" not in given:
            self.arguments.append("-global-isel-abort=0")
        self.verifier = [] if "verify-machineinstrs" in given else ["-verify-machineinstrs"]
        self.shares_registers = "enable-ipra" in given
        if options.split_geps:
            self._split_geps()

    def _split_geps(self) -> None:
        """Only AArch64's llc can do it, and not at every level. Otherwise opt goes first."""
        inside = [*self.arguments, "-aarch64-enable-gep-opt"]
        is_aarch64 = self.driver.module.triple.startswith("aarch64")
        if is_aarch64 and llc_runs(self.driver, SPLIT_GEPS, inside):
            self.arguments = inside
        else:
            lowers = has(self.driver.tools.release, "passes-lower-gep")
            self.prelude = [Pass(LOWER_GEPS if lowers else SPLIT_GEPS)]

    def traces(self, names: Sequence[str]) -> Traces:
        return in_batches(names, _BATCH, self._attempt)

    def run(self, source: Listing, *arguments: str) -> Outcome:
        """llc's own output for one function, with more arguments."""
        text = source.standalone()
        if self.prelude and (split := run_passes(self.driver, self.prelude, [source.name])[1]):
            text = split.text
        return self.driver.run("llc", [*self.arguments, *arguments], text)

    def _attempt(self, names: list[str]) -> Traces:
        module = self.driver.module
        traces = {name: Trace(module.definitions[name]) for name in names}
        if self.prelude:
            traces, split = run_passes(self.driver, self.prelude, names)
            if split is None:
                return traces
            module = split
        for name, rest in self._generate(module, names).items():
            snapshots = traces[name].snapshots + rest.snapshots
            traces[name] = replace(rest, source=traces[name].source, snapshots=snapshots)
        return traces

    def _generate(self, module: ModuleText, names: list[str], *scope: str) -> Traces:
        """Go on to dearer dumps for the functions that the cheaper ones cannot explain."""
        traces: Traces = {}
        release, pipeline = self.driver.tools.release, llc_pipeline(self.driver, self.arguments)
        busy = busy_passes(self.driver.tools, module.triple)
        for is_last in (False, True):
            dumping = dump_all(release, pipeline) if is_last else dump_some(release, pipeline, busy)
            outcome, histories = self._follow(module, names, [*dumping, *scope])
            for name, history in histories.items():
                busy.update(snapshot.pass_name for snapshot in history.snapshots)
                in_doubt = history.missed_a_pass or outcome.status
                if outcome.hit_limit or not (in_doubt or history.needs_module):
                    traces[name] = self._trace(history, outcome)
                elif not scope and (history.needs_module or (is_last and history.missed_a_pass)):
                    traces |= self._generate(module, [name], _WHOLE_MODULE)
                elif is_last:
                    traces[name] = self._trace(history, outcome)
            if not (names := [name for name in names if name not in traces]):
                break
        return traces

    def _follow(
        self, module: ModuleText, names: list[str], dumping: Sequence[str]
    ) -> tuple[Outcome, dict[str, History]]:
        arguments = [*self.arguments, *self.verifier, _START, "-print-isel-input", *dumping]
        if has(self.driver.tools.release, "print-loop-func-scope"):
            arguments.append("-print-loop-func-scope")
        outcome = self.driver.run("llc", arguments, text_of(module, names), len(names))
        sources = [module.definitions[name] for name in names]
        whole_modules = _WHOLE_MODULE in dumping
        dumps, release = split_dumps(outcome.stderr), self.driver.tools.release
        return outcome, follow(sources, dumps, whole_modules=whole_modules, release=release)

    def _trace(self, history: History, outcome: Outcome) -> Trace:
        if outcome.status:
            suspect = "llc" if history.reached_machine_code else SELECTION
            text = history.source.standalone()
            plain_run = partial(self.driver.run, "llc", self.arguments, text)
            return failed_trace(history.trace, outcome, suspect, plain_run)
        if self.shares_registers and not stands_alone(history.source):
            return Trace(history.source, unsupported="register allocation across functions")
        if history.reached_machine_code:
            return history.trace
        return replace(history.trace, unsupported="a function for which llc shows no code")
