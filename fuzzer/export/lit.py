"""Tests for LLVM's lit. As is LLVM's custom, the checks hold what the compiler prints today."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections.abc import Sequence

from backend.errors import InputError
from backend.llvm.names import SELECTION
from fuzzer.export.trial import Trial
from fuzzer.reports.markup import printable
from fuzzer.reports.witness import KINDS, facts_of

_IR = re.compile(r"^ *define .*?^ *}", re.M | re.S)
_ASSEMBLY = re.compile(r"^_?f:.*?(?=^\.Lfunc_end|^\t\.section|\Z)", re.M | re.S)
_MACHINE_CODE = re.compile(r"^body:.*?(?=^\.\.\.)", re.M | re.S)
_SPECIAL = re.compile(r"\{(?=\{)|\[(?=\[)")
"""What opens a pattern or a variable in FileCheck."""
_VERIFY = "-verify-machineinstrs"


def command_of(trial: Trial) -> list[str]:
    """The opt or llc command that shows the failure on the case."""
    command, blame = trial.tester.command_line(), trial.blame
    if trial.setup.options.passes is None:
        command += [_VERIFY] * (_VERIFY not in command)
        if trial.setup.compiler.identity.kind == "bundled":
            command.append("-asm-verbose=false")  # So that llc prints what the library does.
        elif blame and blame.latent and blame.step.pass_name == SELECTION:
            command.append("-stop-after=finalize-isel")
    return command


def llvm_test(trial: Trial) -> str:
    command = command_of(trial)
    if trial.setup.options.passes is not None:
        shown = _IR
    else:
        shown = _MACHINE_CODE if command[-1].startswith("-stop-after") else _ASSEMBLY
    return _test(trial, command, trial.source.standalone(), shown, ";")


def machine_test(trial: Trial, pass_name: str) -> str:
    tester, blame = trial.tester, trial.blame
    command = tester.command_line(pass_name) if pass_name != SELECTION else []
    if not any(word.startswith("-run-pass=") for word in command):
        raise InputError(f"llc cannot run {pass_name} on its own")
    steps = trial.outcome.result.steps
    earlier = steps[: steps.index(blame.step)] if blame and blame.step in steps else ()
    occurrence = sum(step.pass_name == pass_name for step in earlier)
    text = tester.mir_before(trial.source, pass_name, occurrence)
    command += ["-x=mir", *[_VERIFY] * (_VERIFY not in command)]
    return _test(trial, command, text, _MACHINE_CODE, "#")


def passproof_test(trial: Trial, arguments: Sequence[str]) -> str:
    """For a compiler that has no opt or llc. It passes once the compiler is right."""
    run = f"passproof check %s {_run_words(arguments)}"
    return _file(run, _story(trial), [], trial.source.standalone(), ";")


def _test(trial: Trial, command: list[str], text: str, shown: re.Pattern[str], mark: str) -> str:
    run, story = f"{_run_words(command)} < %s", _story(trial)
    if trial.blame and trial.blame.step.verdict.kind is None:
        return _file(run, [*story, "The test fails until that is fixed."], [], text, mark)
    if (function := shown.search(trial.tester.run_line(command, text))) is None:
        raise InputError(f"{command[0]} prints no code for the function")
    if trial.blame:
        story.append("The checks hold today's output. Update them with the fix.")
    return _file(f"{run} | FileCheck %s", story, _checks(function[0]), text, mark)


def _file(run: str, story: list[str], checks: list[str], text: str, mark: str) -> str:
    """lit reads no further than `END.`, so nothing in the user's text can become a command."""
    comments = [re.sub(r"(?<=[A-Z}]):", " :", " ".join(printable(s).split())) for s in story]
    header = [f"RUN: {run}", "END.", "", *comments, *[""] * bool(checks), *checks]
    return "".join(f"{mark} {line}".rstrip() + "\n" for line in header) + "\n" + text


def _run_words(words: Sequence[str]) -> str:
    for word in words:
        if not word.isprintable():
            raise InputError(f"a RUN line cannot hold {word!r}")
    return shlex.join(words).replace("%", "%%")


def _story(trial: Trial) -> list[str]:
    compiler, blame = trial.setup.compiler.identity.title, trial.blame
    if blame is None:
        return [f"The output of {compiler} is {trial.outcome.result.status} by passproof."]
    name, verdict = blame.step.pass_name, blame.step.verdict
    if verdict.kind is None or verdict.witness is None:
        return [
            f"FIXME. In {compiler}, {name} crashes on this.",
            textwrap.shorten(verdict.reason, 200),
        ]
    facts = (f"{label}: {text}" for label, text in facts_of(blame, verdict.witness))
    return [f"FIXME. In {compiler}, {name} gives {KINDS[verdict.kind]}.", *facts]


def _checks(function: str) -> list[str]:
    lines = [" ".join(line.split()) for line in function.strip().split("\n")]
    first, *rest = (_SPECIAL.sub(r"{{\\\g<0>}}", line) for line in lines)
    checks, follows = [f"CHECK-LABEL: {first}"], True
    for line in rest:
        checks += [f"CHECK{'-NEXT' * follows}: {line}"] * bool(line)
        follows = bool(line)
    return checks
