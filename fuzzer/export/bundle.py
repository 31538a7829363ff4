"""All the files of one export, and why any is missing."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from backend.errors import InputError, UnsupportedError
from backend.ir.listing import ModuleText
from backend.ir.printer import print_module
from fuzzer.export import lit
from fuzzer.export.draft import draft
from fuzzer.export.trial import Trial
from fuzzer.findings import store
from fuzzer.findings.command import check_arguments
from fuzzer.findings.finding import FUNCTION
from fuzzer.findings.replay import Overrides, case_of, setup_for
from fuzzer.judge import Blame
from fuzzer.reports.results import result_text
from smt.verdict import RIGHT


@dataclass
class Bundle:
    files: dict[str, str] = field(default_factory=dict)
    omitted: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, write: Callable[[], str]) -> None:
        try:
            self.files[name] = write()
        except (InputError, UnsupportedError) as error:
            self.omitted[name] = str(error)


def bundle_of(path: Path, overrides: Overrides, jobs: int | None) -> Bundle:
    finding = store.load(path)
    whole = Trial.of(setup_for(finding, overrides), case_of(finding, path), jobs)
    blame = whole.blame
    if blame is None and whole.outcome.result.status not in RIGHT:
        raise InputError(f"{path} is undecided on this compiler: {result_text(whole.outcome)}")
    trial, bundle = whole.narrowed(jobs), Bundle()
    setup = trial.setup
    today = replace(finding, compiler=setup.compiler.identity, options=setup.options)
    arguments = check_arguments(today)
    try:
        bundle.files["test.ll"] = lit.llvm_test(trial)
        command = f"{shlex.join(lit.command_of(trial))} < case.ll"
    except InputError:
        bundle.files["test.ll"] = lit.passproof_test(trial, arguments)
        command = shlex.join(["passproof", "check", "case.ll", *arguments])
    pass_name = blame.step.pass_name if blame else finding.pass_name
    in_ir = blame and blame.step.verdict.kind and not blame.machine
    if setup.options.llvm and setup.options.passes is None and not in_ir:
        bundle.add("test.mir", lambda: lit.machine_test(trial, pass_name))
    if trial.blame is None:
        bundle.omitted["report.md"] = f"{today.compiler.title} gets the case right"
        return bundle
    today = replace(today, blame=trial.blame, case=trial.source.standalone())
    bundle.add("pair.ll", lambda: _pair(today.blame))
    bundle.files["report.md"] = draft(today, command, list(bundle.files))
    return bundle


def _pair(blame: Blame) -> str:
    if blame.machine or blame.step.verdict.kind is None:
        raise InputError("Alive2 compares IR, and the guilty pass leaves none")
    functions = []
    for name, text in (("src", blame.before), ("tgt", blame.after)):
        functions.append(ModuleText(text).definitions[FUNCTION].parse())
        functions[-1].signature.name = name
    usage = "; alive-tv --disable-undef-input pair.ll\n; passproof prove pair.ll\n\n"
    return usage + print_module(functions)
