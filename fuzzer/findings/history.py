"""Which releases of LLVM a finding shows on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from backend.compiler import Options
from backend.compilers import installed_releases, open_compiler
from backend.releases import LATEST
from fuzzer.checking.examine import Outcome
from fuzzer.checking.tasks import Task
from fuzzer.findings.finding import Finding, same_pass_fails
from fuzzer.findings.replay import Overrides, replay_task
from smt.verdict import RIGHT


@dataclass(frozen=True)
class Build:
    release: int
    title: str
    llvm: str
    """Its value for `--llvm`."""


def builds_to_try(named: Iterable[str]) -> list[Build]:
    """The named builds, or else one of every installed release. The oldest comes first."""
    values = list(named) or ({LATEST: "bundled"} | installed_releases()).values()
    identities = {each: open_compiler(Options(each)).identity for each in values}
    builds = [Build(each.release, each.title, value) for value, each in identities.items()]
    return sorted(builds, key=lambda build: build.release)


def tasks_on(builds: Iterable[Build], path: Path, overrides: Overrides) -> list[Task]:
    def on(build: Build) -> Mapping[str, Any]:
        return {**overrides.options, "llvm": build.llvm}

    return [replay_task(path, replace(overrides, options=on(build))) for build in builds]


def state_of(outcome: Outcome, finding: Finding) -> str:
    """`wrong`, `right`, `undecided`, or `other` if it fails in a way that may be another bug."""
    if outcome.fails:
        return "wrong" if same_pass_fails(outcome, finding.blame) else "other"
    return "right" if outcome.result.status in RIGHT else "undecided"


def spans(builds: Sequence[Build], states: Sequence[str], wanted: str) -> str:
    """Such as `11 to 13, 16`. A span holds only releases that were tried."""
    releases = sorted({b.release for b, s in zip(builds, states, strict=True) if s == wanted})
    runs = groupby(enumerate(releases), lambda each: each[1] - each[0])
    ends = [[release for _, release in run] for _, run in runs]
    return ", ".join(f"{r[0]} to {r[-1]}" if r[2:] else ", ".join(map(str, r)) for r in ends)
