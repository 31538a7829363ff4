"""Run a saved finding again. It may be a stranger's, so it chooses no program, path or plugin."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from backend.compiler import Identity, Options
from backend.compilers import find_build, is_safe_argument, is_safe_passes
from backend.errors import InputError
from backend.ir.listing import ModuleText
from fuzzer.checking.examine import Outcome, Setup, compile_module, undecided
from fuzzer.checking.tasks import Task
from fuzzer.findings import store
from fuzzer.findings.finding import FUNCTION, Finding
from fuzzer.judge import Settings

NO_FAULT = "none"
"""As `--inject`, this replays on the built-in compiler without the finding's fault."""


@dataclass(frozen=True)
class Overrides:
    """What the user said, which takes the place of what a finding says."""

    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of Options."""
    settings: Callable[[Settings], Settings] = lambda own: own
    audit: bool = False
    baseline: str | None = None


def replay_tasks(paths: Sequence[Path], overrides: Overrides) -> list[Task]:
    return [replay_task(found, overrides) for path in paths for found in store.locate(path)]


def replay_task(path: Path, overrides: Overrides) -> Task:
    """A finding that cannot be replayed gives an outcome with an `error`."""

    def run(_: Sequence[str]) -> Iterator[Outcome]:
        try:
            finding = store.load(path)
            module = case_of(finding, path)
            yield compile_module(setup_for(finding, overrides), module, [FUNCTION])[0].outcome()
        except InputError as error:
            message = str(error) if str(path) in str(error) else f"{path}: {error}"
            yield replace(undecided(FUNCTION, message), error=message)

    return Task(str(path), [FUNCTION], run)


def case_of(finding: Finding, path: Path) -> ModuleText:
    module = ModuleText(finding.case, str(path / store.CASE))
    if FUNCTION not in module.definitions:
        raise InputError(f"{module.origin}: damaged finding: it defines no @{FUNCTION}")
    return module


def setup_for(finding: Finding, overrides: Overrides) -> Setup:
    """The finding's own compiler and options, as far as they are safe, under the user's."""
    given = overrides.options
    own = replace(finding.options, llvm=None, command=None)
    if "llvm" in given or "command" in given:
        own = replace(own, inject=None)
    else:
        own = replace(own, llvm=_own_build(finding.compiler))
    added = [each for each in given.get("arguments", ()) if each not in own.arguments]
    options = replace(own, **{**given, "arguments": (*own.arguments, *added)})
    if options.inject == NO_FAULT:
        options = replace(options, inject=None)
    if options.llvm or options.command or overrides.baseline:
        _refuse_unsafe(own, given)
    return Setup(options, overrides.settings(finding.settings), overrides.baseline, overrides.audit)


@cache
def _own_build(compiler: Identity) -> str | None:
    if compiler.kind == "builtin":
        return None
    if compiler.kind == "command":
        raise InputError("a user's own command made this finding. Name it with --command")
    if build := find_build(compiler):
        return build
    raise InputError(
        f"the build that made this finding (LLVM {compiler.version}, {compiler.fingerprint}) is "
        "not here, and another could make the bug look fixed. Name one with --llvm"
    )


def _refuse_unsafe(own: Options, given: Mapping[str, Any]) -> None:
    doubtful = [
        f"--llvm-arg={argument!r}"
        for argument in own.arguments
        if argument not in given.get("arguments", ()) and not is_safe_argument(argument)
    ]
    if own.passes and "passes" not in given and not is_safe_passes(own.passes):
        doubtful.append(f"--passes={own.passes!r}")
    if doubtful:
        raise InputError(
            f"the finding asks for {' '.join(doubtful)}, which may load code or write files. "
            "If you trust it, give that on the command line"
        )
