"""Traces of the IR passes that `--passes` names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from backend.batches import Traces, in_batches, text_of
from backend.compiler import Crash, Snapshot, Trace
from backend.errors import InputError
from backend.ir.listing import Listing, ModuleText
from backend.llvm.bundled import Bundled
from backend.llvm.driver import Driver, complaint_of, failed_trace, output_of
from backend.llvm.dumps import Dump, split_dumps
from backend.llvm.history import follow, unchanged
from backend.llvm.neighbours import kept_alive, stands_alone, with_callees
from backend.llvm.pipeline import Manager, Pass, spell
from backend.llvm.probes import llc_runs
from backend.process import Outcome

_BATCH, _DUMPED_BATCH = 2000, 100
_PRINT_CHANGES = ("-print-changed", "-print-before-changed")
_CONSTANT_EXPRESSION = re.compile(
    r"(?<![\w.@%])(?:getelementptr|ptrtoint|inttoptr|bitcast|addrspacecast|trunc|[sz]ext|add|sub"
    r"|mul|[su]div|[su]rem|shl|[al]shr|and|x?or|icmp|select|\w+element|shufflevector)[a-z ]*\(.*\)"
)
_RESULT = re.compile(r"^\s*%\S+ =", re.M)


def optimize(driver: Driver, passes: Sequence[Pass], names: Sequence[str]) -> Traces:
    if any(each.is_pipeline for each in passes):
        return WholePipeline(driver, passes).traces(names)
    return in_batches(names, _BATCH, lambda batch: run_passes(driver, passes, batch)[0])


def stages(driver: Driver, passes: Sequence[Pass]) -> Iterator[tuple[Manager, list[Pass]]]:
    """The longest runs of passes that one process can do."""
    bundled = isinstance(driver.tools, Bundled)
    for manager, group in groupby(passes, lambda each: each.manager(driver.tools.release, bundled)):
        if manager == "llc":
            yield from ((manager, [each]) for each in group)
        else:
            yield manager, list(group)


def run_passes(
    driver: Driver, passes: Sequence[Pass], names: list[str]
) -> tuple[Traces, ModuleText | None]:
    """Run ever longer beginnings of the list, so that each snapshot is a whole module.

    That costs less than dumps, and keeps what earlier passes leave in memory for later ones.
    """
    module = driver.module
    across = any(each.across_functions for each in passes)
    text = text_of(module, with_callees(module, names) if across else names)
    traces = {name: Trace(module.definitions[name]) for name in names}
    before: dict[str, Listing] = {}
    after: ModuleText | None = None
    for manager, stage in stages(driver, passes):
        stage_input = after.text if after else text
        for count, each in enumerate(stage, 1):
            if not each.transforms and count < len(stage):
                continue
            outcome = _run_stage(driver, manager, stage[:count], stage_input, len(names))
            if outcome.status:
                crash = Crash(each.name, complaint_of(outcome))
                return {name: replace(traces[name], crash=crash) for name in names}, None
            after = _module_of(outcome, manager)
            before = before or _baseline(driver, names, text, after)
            for name in after.definitions.keys() & traces.keys():
                trace, code = traces[name], after.definitions[name]
                if name in before and not unchanged(before[name], code):
                    shared = each.across_functions and not stands_alone(module.definitions[name])
                    snapshot = Snapshot(each.name, code, shared)
                    traces[name] = replace(trace, snapshots=(*trace.snapshots, snapshot))
            before = after.definitions
    return traces, after


def _run_stage(
    driver: Driver, manager: Manager, passes: list[Pass], text: str, functions: int
) -> Outcome:
    arguments = spell(passes, manager, driver.tools.release)
    if manager != "llc":
        return driver.run("opt", ["-S", *arguments], text, functions)
    whole = [word for word in arguments if not word.startswith(("-start-", "-stop-"))]
    if not llc_runs(driver, passes[0].name, whole):
        raise InputError(
            f"this LLVM runs {passes[0].text} only inside a code generator, "
            f"and that of {driver.module.triple} lacks it"
        )
    return driver.run("llc", arguments, text, functions)


def _module_of(outcome: Outcome, manager: Manager) -> ModuleText:
    text = output_of(outcome)
    if manager == "llc":
        text = re.sub(r"^  ", "", text.partition("\n")[2].partition("\n...\n")[0], flags=re.M)
    return ModuleText(text, "LLVM's output")


def _baseline(driver: Driver, names: list[str], text: str, after: ModuleText) -> dict[str, Listing]:
    """The input to compare with. Reprinting costs a process, so it is done only where in doubt."""
    sources = {name: driver.module.definitions[name] for name in names}

    def is_plain(source: Listing) -> bool:
        result = after.definitions.get(source.name, source)
        counts = [len(_RESULT.findall(each.text)) for each in (source, result)]
        return counts[0] != counts[1] or source.same_as(result)

    if all(map(is_plain, sources.values())):
        return sources
    reprinted = driver.reprinted(text).definitions
    # LLVM folds constant expressions as it reads them. That is a change too, and can be wrong.
    folded = {
        name: source
        for name, source in sources.items()
        if _constant_expressions(source) != _constant_expressions(reprinted[name])
    }
    return reprinted | folded


def _constant_expressions(listing: Listing) -> list[str]:
    return ["".join(text.split()) for text in _CONSTANT_EXPRESSION.findall(listing.text)]


class WholePipeline:
    """A pipeline such as default<O2>, whose passes show only in dumps."""

    def __init__(self, driver: Driver, passes: Sequence[Pass]) -> None:
        (self.manager, _), *others = stages(driver, passes)
        if others:
            raise InputError(
                f"LLVM {driver.tools.release} cannot run {others[0][1][0].text} "
                "in one list with the other passes"
            )
        self.driver = driver
        self.name = next(each.text for each in passes if each.is_pipeline)
        self.arguments = ["-S", *spell(passes, self.manager, driver.tools.release)]

    def traces(self, names: Sequence[str]) -> Traces:
        sources = self.driver.module.definitions
        simple = [name for name in names if self.manager == "new" and stands_alone(sources[name])]
        traces = in_batches(simple, _DUMPED_BATCH, self._together)
        return {name: traces.get(name) or self._alone(sources[name]) for name in names}

    def _together(self, names: list[str]) -> Traces:
        """The traces that dumps of lone functions are enough for."""
        if len(names) == 1:
            return {}
        module = self.driver.module
        arguments = [*self.arguments, *_PRINT_CHANGES]
        outcome = self.driver.run("opt", arguments, module.extract(names), len(names))
        sources = [module.definitions[name] for name in names]
        dumps = [*split_dumps(outcome.stderr), _state(output_of(outcome))]
        histories = follow(sources, dumps, whole_modules=False)
        return {
            name: history.trace
            for name, history in histories.items()
            if not (history.missed_a_pass or history.needs_module)
        }

    def _alone(self, source: Listing) -> Trace:
        text = kept_alive(source)
        arguments = [*self.arguments, "-print-module-scope"]
        plain_run = partial(self.driver.run, "opt", self.arguments, text)
        dumps = []
        if self.manager == "legacy":
            arguments.append("-print-after-all")
            dumps.append(_state(self.driver.reprinted(text).text))
        else:
            arguments += _PRINT_CHANGES
            if "," not in source.name:
                arguments.append(f"-filter-print-funcs={source.name}")
        outcome = self.driver.run("opt", arguments, text)
        if outcome.status and not outcome.hit_limit:
            telling = ["-debug-pass-manager"] if self.manager == "new" else []
            outcome = self.driver.run("opt", [*arguments, "-verify-each", *telling], text)
        dumps += split_dumps(outcome.stderr)
        if not outcome.status and dumps[-1].scope == "none":
            # The filter also cuts the output, which alone shows what that last pass did.
            dumps.append(_state(output_of(plain_run())))
        trace = follow([source], dumps, whole_modules=True)[source.name].trace
        return failed_trace(trace, outcome, self.name, plain_run) if outcome.status else trace


def _state(module_text: str) -> Dump:
    return Dump("before", "", "module", module_text)
