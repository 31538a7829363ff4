"""Replay the saved findings on tonight's compilers, which are seldom the builds that made them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fuzzer.checking.examine import Setup
from fuzzer.checking.tasks import run_tasks
from fuzzer.findings import store
from fuzzer.findings.finding import Finding
from fuzzer.findings.replay import Overrides, replay_task
from fuzzer.nightly.ledger import Ledger, family_of


def replay_saved(folder: Path, setups: Sequence[Setup], jobs: int | None) -> Ledger:
    paths = store.locate(folder) if folder.is_dir() else []
    notes = {path: store.attachment(path, store.ACCEPTED) for path in paths}
    paths.sort(key=lambda path: notes[path] is None)
    findings = store.load_all(folder)
    heirs = {path: _heir(finding, setups) for path, finding in findings.items()}
    tasks = [replay_task(path, _overrides(findings.get(path), heirs.get(path))) for path in paths]
    ledger = Ledger()
    for path, outcome in zip(paths, run_tasks(tasks, jobs), strict=True):
        compiler = heir.compiler.identity.title if (heir := heirs.get(path)) else "its own compiler"
        ledger.add_replayed(findings.get(path), path, outcome, notes[path], compiler)
    return ledger


def _heir(finding: Finding, setups: Sequence[Setup]) -> Setup | None:
    """The campaign whose compiler is most like the finding's. With none, it keeps its own."""
    heirs = [each for each in setups if _succeeds(each, finding)]
    return max(heirs, key=lambda each: _likeness(each, finding), default=None)


def _succeeds(setup: Setup, finding: Finding) -> bool:
    """An older release, or another compiler, must not make a bug look fixed."""
    ours, own = setup.compiler.identity, finding.compiler
    return family_of(ours.kind) == family_of(own.kind) and ours.release >= own.release


def _likeness(setup: Setup, finding: Finding) -> tuple[int, ...]:
    ours, own = setup.compiler.identity, finding.compiler
    fields = "command", "inject", "passes", "arguments", "target", "level"
    same = (getattr(setup.options, each) == getattr(finding.options, each) for each in fields)
    return ours == own, -ours.release, ours.kind == own.kind, *same


def _overrides(finding: Finding | None, setup: Setup | None) -> Overrides:
    if finding is None or setup is None:
        return Overrides()
    own, ours = finding.options, setup.options
    given: dict[str, Any] = {"llvm": ours.llvm, "command": ours.command, "inject": ours.inject}
    # What the user's own campaign asks for may be passed on, even if it loads code.
    given["arguments"] = tuple(each for each in own.arguments if each in ours.arguments)
    if own.passes == ours.passes:
        given["passes"] = ours.passes
    return Overrides(given, baseline=setup.baseline)
